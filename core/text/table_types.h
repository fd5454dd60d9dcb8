// What the generated tables in core/text/tables are made of.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace tokenfeed::unicode {

inline constexpr char32_t kLastCode = 0x10FFFF;

// The code points from `first` to `last`, both included.
struct CodeRange {
  char32_t first;
  char32_t last;

  constexpr bool Contains(char32_t code) const { return code >= first && code <= last; }
};

struct RangeValue {
  CodeRange range;
  uint8_t value;
};

struct Composition {
  char32_t first;
  char32_t second;
  char32_t composite;
};

// A set of characters, as a range of a table of run lengths. From U+0000 on, the runs are by turns
// outside and inside the set, so {48, 10} is '0' to '9'.
struct NamedClass {
  std::string_view name;
  uint32_t first_run;
  uint32_t run_count;
};

// Calls `visit(char32_t code, std::u32string_view result)` for each entry of `table`. An entry is a
// character, then the characters that it maps to, then a zero.
template <typename Visit>
void ForEachMapping(std::span<const char32_t> table, Visit visit) {
  for (size_t at = 0; at < table.size();) {
    const std::u32string_view result = &table[at + 1];
    visit(table[at], result);
    at += result.size() + 2;
  }
}

}  // namespace tokenfeed::unicode
