#pragma once

#include <filesystem>
#include <string_view>

namespace tokenfeed {

// The path of a committed file under tests/fixtures.
std::filesystem::path Fixture(std::string_view name);

// An empty folder, removed with all that it holds on destruction.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }

  // Creates or replaces the file `name`, with any folders above it, and returns its path.
  std::filesystem::path Write(std::string_view name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace tokenfeed
