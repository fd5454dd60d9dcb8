// Character properties as the reference, Hugging Face `tokenizers`, sees them. It takes them from
// several libraries, each with its own version of Unicode, and models were trained on the result;
// so each property here has a version.

#pragma once

#include <cstdint>
#include <vector>

#include "core/text/table_types.h"

namespace tokenfeed::unicode {

enum Property : uint32_t {
  // Unicode 16, as in patterns.
  kLetter = 1 << 0,       // \p{L}
  kUppercase = 1 << 1,    // \p{Lu} or \p{Lt}
  kLowercase = 1 << 2,    // \p{Ll}
  kMark = 1 << 3,         // \p{M}
  kNumber = 1 << 4,       // \p{N}
  kPunctuation = 1 << 5,  // \p{P}
  kSymbol = 1 << 6,       // \p{S}
  kWhitespace = 1 << 7,   // \s: the 25 White_Space characters.
  kWord = 1 << 8,         // As the Whitespace pre-tokenizer and `single_word` see it.
  // Unicode 17, for the Digits pre-tokenizer.
  kNumeric = 1 << 9,
  // Unicode 8, and every printable ASCII character that is no letter, digit or space.
  kBertPunctuation = 1 << 10,
};

// The characters that have `property`, in no order.
std::vector<CodeRange> RangesOf(Property property);

// The set of Property bits that `code`, at most U+10FFFF, has.
uint32_t PropertiesOf(char32_t code);

inline bool Is(uint32_t any_of, char32_t code) { return (PropertiesOf(code) & any_of) != 0; }

// A number that is the same for characters of one script as the UnicodeScripts pre-tokenizer sees
// it, where kana count as Han. It is kAnyScript for the space and for unassigned characters.
inline constexpr uint8_t kAnyScript = 0;
uint8_t ScriptOf(char32_t code);

}  // namespace tokenfeed::unicode
