#pragma once

#include <cstddef>
#include <cstdint>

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

  void AddWords(const WordList& more, uint32_t shift);

  // Numbers the words that have no number yet: `first`, `first` + `step`, and so on.
  void Number(int32_t first, int32_t step);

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
