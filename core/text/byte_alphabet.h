// The alphabet in which byte-level vocabularies are written: one visible character for each byte.
// Visible Latin-1 characters stand for themselves, and the other bytes take U+0100 on, in order.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tokenfeed::byte_alphabet {

char32_t CharOf(uint8_t byte);

// Nothing if `code` is not in the alphabet.
std::optional<uint8_t> ByteOf(char32_t code);

// The characters of any `bytes`, as UTF-8.
std::string Spell(std::string_view bytes);

// The bytes that valid UTF-8 `text` spells, or nothing if a character is not in the alphabet.
std::optional<std::string> Unspell(std::string_view text);

}  // namespace tokenfeed::byte_alphabet
