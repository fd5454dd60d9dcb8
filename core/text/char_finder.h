#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/text/byte_finder.h"
#include "core/text/code_point_map.h"
#include "core/text/utf8.h"

namespace tokenfeed {

// Skips through valid UTF-8 to the characters that a map marks with a value other than 0. A
// character is skipped at vector speed if no marked character has the same first byte, and
// otherwise costs one look-up.
template <typename T>
class CharFinder {
 public:
  struct Found {
    uint32_t start = 0;
    uint32_t end = 0;
    T value = 0;

    explicit operator bool() const { return value != 0; }
  };

  // `text` and `map` must outlive the finder.
  CharFinder(std::string_view text, const CodePointMap<T>& map)
      : text_(text), map_(map), leads_(text, map.lead_bytes()) {}

  // The first marked character at or after `from`. If there is none, the result converts to false.
  // `from` must not lie before the last character found.
  [[gnu::always_inline]] Found Next(size_t from) {
    for (uint32_t at = leads_.Next(from); at < text_.size(); at = leads_.Next(at + 1)) {
      const utf8::Char c = utf8::CharAt(text_, at);
      if (const T value = map_[c.code]; value != 0) return {at, at + c.size, value};
    }
    return {};
  }

 private:
  std::string_view text_;
  const CodePointMap<T>& map_;
  ByteFinder leads_;
};

}  // namespace tokenfeed
