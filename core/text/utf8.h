// UTF-8. Unless a function says otherwise, its text must be valid and its positions must lie on
// character boundaries.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tokenfeed::utf8 {

inline constexpr std::string_view kReplacementCharacter = "\xEF\xBF\xBD";

struct Char {
  char32_t code;
  uint32_t size;  // In bytes.
};

constexpr bool IsContinuation(char byte) { return (byte & 0xC0) == 0x80; }
constexpr bool IsAscii(char byte) { return (byte & 0x80) == 0; }

// The size of the character that starts with `lead`.
constexpr uint32_t SizeOf(char lead) {
  const auto byte = static_cast<uint8_t>(lead);
  if (byte < 0x80) return 1;
  if (byte < 0xE0) return 2;
  return byte < 0xF0 ? 3 : 4;
}

// The character that starts at `position`.
constexpr Char CharAt(std::string_view text, size_t position) {
  const char32_t lead = static_cast<uint8_t>(text[position]);
  const auto next = [&](size_t i) -> char32_t { return text[position + i] & 0x3F; };
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xE0) return {(lead & 0x1F) << 6 | next(1), 2};
  if (lead < 0xF0) return {(lead & 0x0F) << 12 | next(1) << 6 | next(2), 3};
  return {(lead & 0x07) << 18 | next(1) << 12 | next(2) << 6 | next(3), 4};
}

// The nearest character boundary at or before any byte's `position`.
constexpr size_t Floor(std::string_view text, size_t position) {
  while (position > 0 && position < text.size() && IsContinuation(text[position])) --position;
  return position;
}

// The nearest character boundary at or after any byte's `position`.
constexpr size_t Ceil(std::string_view text, size_t position) {
  while (position < text.size() && IsContinuation(text[position])) ++position;
  return position;
}

// The character that ends at `position`, which is not 0.
constexpr Char CharBefore(std::string_view text, size_t position) {
  return CharAt(text, Floor(text, position - 1));
}

// Whether `test` holds for every byte that can occur in UTF-8.
template <typename Test>
constexpr bool ForAllBytes(Test test) {
  for (int byte = 0; byte <= 0xF4; ++byte) {
    if (byte != 0xC0 && byte != 0xC1 && !test(static_cast<char>(byte))) return false;
  }
  return true;
}

size_t CountChars(std::string_view text);

void Append(char32_t code, std::string& text);
std::string Encode(char32_t code);

// The functions below accept invalid UTF-8, and pass checkpoints on long inputs.

bool IsValid(std::string_view bytes);

// The length of the longest valid prefix.
size_t ValidPrefix(std::string_view bytes);

// The length of a last character that is valid as far as it goes, but incomplete; otherwise 0.
size_t IncompleteSuffix(std::string_view bytes);

// Appends `bytes` to `text`, with one U+FFFD for each maximal invalid sequence.
void AppendLossy(std::string_view bytes, std::string& text);

}  // namespace tokenfeed::utf8
