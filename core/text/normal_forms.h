// The data behind NFC, NFD, NFKC and NFKD, as of Unicode 9.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tokenfeed::unicode {

enum class Decomposition { kCanonical, kCompatible };

// 0 for a starter. Marks of other classes are put in the order of their classes.
uint8_t CombiningClass(char32_t code);

// Appends the full decomposition of `code`, which may be itself, to `parts`.
void Decompose(char32_t code, Decomposition kind, std::u32string& parts);

// The character that NFC makes of two, if any.
std::optional<char32_t> Compose(char32_t first, char32_t second);

// Whether `code` composes with some character before it.
bool ComposesBackward(char32_t code);

// Every character that has a decomposition or a combining class, or composes backward. The rest are
// left alone by every form, unless what follows them composes with them.
std::vector<char32_t> UnstableChars();

}  // namespace tokenfeed::unicode
