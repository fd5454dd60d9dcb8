#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tokenfeed {

// Watches a text that arrives in parts, and ends it just before the stop string that is completed
// first. If one character completes two stop strings, the longer counts. Not thread-safe.
class StopFinder {
 public:
  static constexpr size_t kMaxStops = 256;
  static constexpr size_t kMaxStopBytes = 4096;

  // INVALID_ARGUMENT for an empty string, or past the limits. The strings are valid UTF-8.
  static absl::StatusOr<StopFinder> Create(std::vector<std::string> stops);

  // The text that is now known to come before any stop. With the stop "END", the pieces "a E" and
  // "N b" give "a " and "EN b". Not to be called once a stop is found.
  std::string Push(std::string_view piece);
  // What was held back, for a text that ends without a stop string.
  std::string TakeHeld();

  std::optional<std::string_view> found() const;

 private:
  // A string with its table for the search of Knuth, Morris and Pratt.
  struct Stop {
    explicit Stop(std::string spelling);
    // How much of the string is matched after `byte`, if `before` bytes were.
    uint32_t Advance(uint32_t before, char byte) const;

    std::string text;
    std::vector<uint32_t> borders;
    uint32_t matched = 0;
  };

  std::vector<Stop> stops_;  // The longest first.
  std::string held_;
  std::optional<size_t> found_;
};

}  // namespace tokenfeed
