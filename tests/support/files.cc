#include "tests/support/files.h"

#include <cstdlib>
#include <fstream>
#include <string>

#include "gtest/gtest.h"

namespace tokenfeed {

std::filesystem::path Fixture(std::string_view name) {
  return std::filesystem::path(TOKENFEED_FIXTURES) / name;
}

TempFolder::TempFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "tokenfeed-XXXXXX";
  EXPECT_NE(mkdtemp(pattern.data()), nullptr);
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TempFolder::Write(std::string_view name, std::string_view content) const {
  std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  EXPECT_TRUE(std::ofstream(file, std::ios::binary) << content) << file;
  return file;
}

}  // namespace tokenfeed
