// The size of a batch, known from lengths before any of it is made.

#pragma once

#include <algorithm>
#include <cstdint>

namespace tokenfeed {

// A few bytes of options can ask for more than 64 bits can count, so sizes stop at the maximum.
inline uint64_t SaturatingAdd(uint64_t a, uint64_t b) {
  uint64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}
inline uint64_t SaturatingMultiply(uint64_t a, uint64_t b) {
  uint64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

// `divisor` is positive.
constexpr uint64_t DivideRoundingUp(uint64_t dividend, uint64_t divisor) {
  return dividend / divisor + (dividend % divisor != 0 ? 1 : 0);
}

struct Extent {
  uint64_t rows = 0;
  uint64_t excerpts = 0;  // Windows, which have a row each, or packed sequences.
  uint64_t tokens = 0;    // Without padding and separators.
  uint32_t longest = 0;   // The length of the longest excerpt.

  static Extent OfRow(uint32_t length) { return {1, 1, length, length}; }

  Extent& operator+=(const Extent& other) {
    rows = SaturatingAdd(rows, other.rows);
    excerpts = SaturatingAdd(excerpts, other.excerpts);
    tokens = SaturatingAdd(tokens, other.tokens);
    longest = std::max(longest, other.longest);
    return *this;
  }
  friend Extent operator+(Extent a, const Extent& b) { return a += b; }
  friend bool operator==(const Extent&, const Extent&) = default;
};

}  // namespace tokenfeed
