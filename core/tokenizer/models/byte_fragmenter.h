#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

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
  // The bytes that a character must not be cut from, as sets of their low six bits. They are for
  // tokens that hold only a part of its neighbour.
  struct Edges {
    uint64_t before = 0;
    uint64_t after = 0;
  };
  // Characters that share an element only forbid more cuts.
  static constexpr size_t kEdges = 1 << 14;

  PairFilter joined_;  // The pairs of whole characters that must not be cut apart.
  std::vector<Edges> edges_ = std::vector<Edges>(kEdges);
};

}  // namespace tokenfeed
