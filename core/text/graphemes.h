#pragma once

#include <cstddef>
#include <string_view>

#include "core/text/span.h"

namespace tokenfeed::unicode {

inline constexpr size_t kMaxShortGrapheme = 5;

// The extended grapheme cluster of Unicode 17 that holds the character at `position` of valid UTF-8
// `text`, if it has at most kMaxShortGrapheme bytes; otherwise just that character. Asking about
// every character of a text takes linear time.
Span ShortGraphemeAt(std::string_view text, size_t position);

// Whether a grapheme cluster starts or ends at `position` of valid UTF-8 `text`, a character's
// edge. It may look back over a whole run of marks or flags.
bool IsGraphemeEdge(std::string_view text, size_t position);

}  // namespace tokenfeed::unicode
