// What Python's str does, for the filters and methods to share. Every byte of a result has the
// origin of the byte that it was made from.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/chat/jinja/runtime.h"
#include "core/chat/jinja/value.h"

namespace tokenfeed::jinja {

// These two return a position in bytes, or npos.
size_t Find(Runtime& runtime, std::string_view text, std::string_view part, size_t from = 0);
size_t FindLast(Runtime& runtime, std::string_view text, std::string_view part);

// The size in bytes of the first `count` characters, or of all if there are fewer.
size_t SkipCharacters(Runtime& runtime, std::string_view text, size_t count);

// Without white space at the start, or at the end.
std::string_view StripStart(std::string_view text);
std::string_view StripEnd(std::string_view text);

enum class Ends { kStart, kEnd, kBoth };

// Without any of `characters` at these ends, or without white space if that is absent or None.
Value Strip(Runtime& runtime, const Value& text, Ends ends, const std::optional<Value>& characters);

// A list of the parts between separators, or between runs of white space. At most `limit` cuts are
// made, from the start or the end, unless that is negative.
Value Split(Runtime& runtime, const Value& text, const std::optional<Value>& separator,
            int64_t limit, Ends from);
Value SplitLines(Runtime& runtime, const Value& text, bool keep_ends);

// Replaces the first `limit` occurrences, or all if that is negative.
Value Replace(Runtime& runtime, const Value& text, std::string_view old, const Value& replacement,
              int64_t limit);

// Adds copies of the character `fill` at these ends, to make `width` characters.
Value Pad(Runtime& runtime, const Value& text, int64_t width, std::string_view fill, Ends ends);

enum class Casing {
  kLower,
  kUpper,
  kCapitalize,
  kTitle,  // As str.title: a capital follows whatever has no case, as in "It'S".
  kWords,  // As Jinja's `title`: a capital follows white space, a hyphen or an opening bracket.
  kSwap,
};

Value Recase(Runtime& runtime, const Value& text, Casing casing);

}  // namespace tokenfeed::jinja
