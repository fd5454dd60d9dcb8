// What a libFuzzer target is made of.

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <source_location>
#include <string_view>

namespace tokenfeed {

// Each target defines this. It is called with every input.
void Fuzz(std::string_view input);

// Makes a finding of the input unless `property` holds.
inline void Require(bool property, std::source_location at = std::source_location::current()) {
  if (property) return;
  std::fprintf(stderr, "%s:%u: a property does not hold\n", at.file_name(), at.line());
  std::abort();
}

// Takes a choice off the front of `input`, or is 0 if that is empty.
inline uint8_t TakeByte(std::string_view& input) {
  if (input.empty()) return 0;
  const uint8_t byte = input.front();
  input.remove_prefix(1);
  return byte;
}

// Takes what comes before the next separator, which seeds.py writes too, or else all.
inline std::string_view TakePart(std::string_view& input) {
  constexpr std::string_view kSeparator = "\n\x1E\x1E\n";
  const std::string_view part = input.substr(0, input.find(kSeparator));
  input.remove_prefix(part.size() == input.size() ? part.size() : part.size() + kSeparator.size());
  return part;
}

}  // namespace tokenfeed
