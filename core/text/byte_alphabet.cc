#include "core/text/byte_alphabet.h"

#include <array>

#include "core/text/utf8.h"

namespace tokenfeed::byte_alphabet {
namespace {

constexpr std::array<char16_t, 256> kChars = [] {
  std::array<char16_t, 256> chars{};
  char16_t spare = 0x100;
  for (size_t byte = 0; byte < chars.size(); ++byte) {
    const bool visible = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    chars[byte] = visible ? static_cast<char16_t>(byte) : spare++;
  }
  return chars;
}();

// The soft hyphen is the last byte that is not visible, so it has the highest character.
constexpr auto kBytes = [] {
  std::array<std::optional<uint8_t>, kChars[0xAD] + 1> bytes{};
  for (size_t byte = 0; byte < kChars.size(); ++byte) bytes[kChars[byte]] = byte;
  return bytes;
}();

}  // namespace

char32_t CharOf(uint8_t byte) { return kChars[byte]; }

std::optional<uint8_t> ByteOf(char32_t code) {
  return code < kBytes.size() ? kBytes[code] : std::nullopt;
}

std::string Spell(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) utf8::Append(CharOf(byte), text);
  return text;
}

std::optional<std::string> Unspell(std::string_view text) {
  std::string bytes;
  for (size_t at = 0; at < text.size(); at += utf8::SizeOf(text[at])) {
    const std::optional<uint8_t> byte = ByteOf(utf8::CharAt(text, at).code);
    if (!byte) return std::nullopt;
    bytes.push_back(static_cast<char>(*byte));
  }
  return bytes;
}

}  // namespace tokenfeed::byte_alphabet
