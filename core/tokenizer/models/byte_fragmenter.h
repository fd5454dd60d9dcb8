#pragma once

#include <cstdint>
#include <string_view>

#include "core/tokenizer/models/fragmenter.h"
#include "core/tokenizer/models/pair_filter.h"

namespace tokenfeed {

// The fragmenter for a byte-level model. ASCII words are short already, so it cuts only between two
// non-ASCII characters.
class ByteFragmenter final : public Fragmenter {
 public:
  // Forbids cuts inside a token's bytes, which may begin and end inside a character.
  void JoinInside(std::string_view token);

  // Forbids cuts before and after valid UTF-8 `word`, so that no fragment is that word.
  void JoinAround(std::string_view word);

  void FindCuts(std::string_view text, Buffer<uint32_t>& cuts) const override;

 private:
  // The pairs of neighbours that must not be cut apart. Each side is a code point or, where a token
  // holds only part of the character, the byte next to the cut.
  PairFilter joined_;
};

}  // namespace tokenfeed
