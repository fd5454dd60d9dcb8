// What Python's str knows of each character.

#pragma once

#include <cstdint>
#include <string>

namespace tokenfeed::jinja {

enum Trait : uint16_t {
  kAlpha = 1 << 0,
  kDecimal = 1 << 1,
  kDigit = 1 << 2,
  kNumeric = 1 << 3,
  kLower = 1 << 4,
  kUpper = 1 << 5,
  kCased = 1 << 6,
  kCaseIgnorable = 1 << 7,
  kPrintable = 1 << 8,
};

bool Has(uint16_t any_of, char32_t code);

// Unlike Unicode's white space, this takes in the four ASCII separators.
bool IsSpace(char32_t code);

bool IsLineBreak(char32_t code);

enum class LetterCase { kLower, kUpper, kTitle };

// Appends the character in that case, where it may be several, as ß is SS.
void AppendInCase(char32_t code, LetterCase letter_case, std::string& out);

}  // namespace tokenfeed::jinja
