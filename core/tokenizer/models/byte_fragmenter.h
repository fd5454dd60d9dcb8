#pragma once

#include <cstdint>
#include <string_view>

#include "core/tokenizer/models/fragmenter.h"
#include "core/tokenizer/models/pair_filter.h"

namespace tokenfeed {

// The fragmenter for a byte-level model. Its words are short already where they are ASCII, so it
// cuts only between two other characters.
class ByteFragmenter final : public Fragmenter {
 public:
  // Forbids cuts inside a token's bytes, which may begin and end inside a character.
  void JoinInside(std::string_view token);

  // Forbids cuts before and after valid UTF-8 `word`, so that no fragment is that word.
  void JoinAround(std::string_view word);

  void FindCuts(std::string_view text, Buffer<uint32_t>& cuts) const override;

 private:
  // Each side of a pair is a character or, where a token holds only part of it, its nearest byte.
  PairFilter joined_;
};

}  // namespace tokenfeed
