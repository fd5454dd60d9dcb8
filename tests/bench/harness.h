// What the benchmark programs share.

#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/file.h"

namespace tokenfeed {

// Adds up the time that calls take.
class Stopwatch {
 public:
  template <typename Call>
  auto Time(Call call) {
    const auto start = std::chrono::steady_clock::now();
    auto result = call();
    total_ += std::chrono::steady_clock::now() - start;
    return result;
  }

  double seconds() const { return total_.count(); }

 private:
  std::chrono::duration<double> total_{0};
};

// A file written by corpus.py, in which byte 0xFF ends a text and 0xFE a request.
class BenchCorpus {
 public:
  explicit BenchCorpus(const std::filesystem::path& path)
      : bytes_(ReadFile(path, SIZE_MAX).value()) {
    for (std::string_view rest = bytes_; !rest.empty();) {
      if (requests_.empty() || rest.front() == '\xFE') requests_.emplace_back();
      if (rest.front() == '\xFE') rest.remove_prefix(1);
      const size_t size = rest.find('\xFF');
      if (size == std::string_view::npos) break;
      requests_.back().push_back(rest.substr(0, size));
      rest.remove_prefix(size + 1);
    }
  }
  BenchCorpus(const BenchCorpus&) = delete;
  BenchCorpus& operator=(const BenchCorpus&) = delete;

  const std::vector<std::vector<std::string_view>>& requests() const { return requests_; }

 private:
  std::string bytes_;
  std::vector<std::vector<std::string_view>> requests_;
};

}  // namespace tokenfeed
