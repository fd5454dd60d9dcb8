#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "core/base/buffer.h"
#include "core/tokenizer/pre_tokenizers/splitter.h"
#include "core/tokenizer/vocabulary.h"

namespace tokenfeed {

// Words of one text that wait to be encoded together. Their starts must not decrease.
struct WordQueue {
  // A word that is an added token.
  struct Known {
    uint32_t index;
    TokenId id;
  };

  WordList words;
  Buffer<int32_t> numbers;  // One for each word, if the tokens go to a detailed sink.
  Buffer<Known> known;

  // Adds `more`, cut at those of the ascending `cuts` that lie inside one, with `shift` added to
  // their positions. If they are to be numbered, a word's fragments share its number.
  void AddWords(const WordList& more, std::span<const uint32_t> cuts, uint32_t shift,
                std::optional<int32_t> first_number);

  void AddToken(TokenId id, Span span, int32_t number) {
    known.push_back({static_cast<uint32_t>(words.size()), id});
    words.push_back(span);
    numbers.push_back(number);
  }

  void clear() {
    words.clear();
    numbers.clear();
    known.clear();
  }
};

}  // namespace tokenfeed
