// What holds for every tokenizer that loads, and every text.

#pragma once

#include <initializer_list>
#include <string_view>

#include "core/tokenizer/encoded_input.h"
#include "core/tokenizer/input.h"
#include "core/tokenizer/tokenizer.h"

namespace tokenfeed {

inline constexpr EncodeOptions kAllColumns = {.offset_unit = OffsetUnit::kUtf8Bytes,
                                              .offsets = true,
                                              .word_ids = true,
                                              .tokens = true,
                                              .loss_mask = true};

// So small that one text fills it.
inline constexpr size_t kSmallCacheBytes = 1 << 10;

bool operator==(const TokenColumns& a, const TokenColumns& b);

// Encodes valid UTF-8 `text` in every way that must give the same ids, and decodes those.
void CheckTokenizer(const Tokenizer& tokenizer, std::string_view text);

// The first part of `input` is a text, and the others are the files `names`, of which an empty one
// is left out. They must be refused by name, or load and pass CheckTokenizer.
void CheckTokenizerFiles(std::string_view input, std::initializer_list<std::string_view> names);

}  // namespace tokenfeed
