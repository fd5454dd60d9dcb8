#pragma once

#include <cstdint>
#include <string_view>

namespace tokenfeed {

// The half-open range [start, end).
struct Span {
  uint32_t start = 0;
  uint32_t end = 0;

  uint32_t size() const { return end - start; }
  bool empty() const { return start == end; }
  std::string_view In(std::string_view text) const { return {text.data() + start, size()}; }

  friend bool operator==(Span, Span) = default;
};

}  // namespace tokenfeed
