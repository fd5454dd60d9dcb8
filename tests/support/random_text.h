#pragma once

#include <cstddef>
#include <random>
#include <span>
#include <string>
#include <string_view>

namespace tokenfeed {

// Up to `most` of `fragments`, drawn at random and joined.
inline std::string RandomText(std::mt19937& random, std::span<const std::string_view> fragments,
                              size_t most) {
  std::string text;
  for (size_t count = 1 + random() % most; count > 0; --count) {
    text += fragments[random() % fragments.size()];
  }
  return text;
}

// Calls `visit` with every string of exactly `count` of `fragments`.
template <typename Visitor>
void ForEachText(std::span<const std::string_view> fragments, size_t count, Visitor visit) {
  size_t total = 1;
  for (size_t i = 0; i < count; ++i) total *= fragments.size();
  for (size_t number = 0; number < total; ++number) {
    std::string text;
    for (size_t i = 0, digits = number; i < count; ++i, digits /= fragments.size()) {
      text += fragments[digits % fragments.size()];
    }
    visit(text);
  }
}

}  // namespace tokenfeed
