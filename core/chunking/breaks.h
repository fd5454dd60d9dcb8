// The places where a text may be cut, and how good each is. All texts are valid UTF-8, and all
// positions are in bytes.
//
// A break is named by where the text before it ends, which is never just after white space. In
// "One.  Two" there is a sentence's break at 4, and the text goes on at 6.

#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace tokenfeed::chunking {

// The last of the strongest breaks that lie after `low`, and at or before `high`. From the
// strongest down, the kinds are: paragraph, line, sentence, word, grapheme and character. The
// text's end is as strong as any. Nothing if there is only white space there.
std::optional<size_t> LastStrongestBreak(std::string_view text, size_t low, size_t high);
// As LastStrongestBreak, but returns the first of the strongest breaks.
std::optional<size_t> FirstStrongestBreak(std::string_view text, size_t low, size_t high);

// The position after any white space at `position`, or before any that ends there.
size_t SkipSpace(std::string_view text, size_t position);
size_t SkipSpaceBack(std::string_view text, size_t position);

}  // namespace tokenfeed::chunking
