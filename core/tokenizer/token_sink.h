#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/base/buffer.h"
#include "core/base/pacing.h"
#include "core/tokenizer/models/piece.h"

namespace tokenfeed {

// The buffers that tokens are appended to, which it does not own. `spans` and `words` (word
// numbers) are both null, or both set, which makes the sink detailed. Each token adds one element
// to each buffer, but the buffers may have had different sizes to begin with.
struct TokenSink {
  Buffer<TokenId>* ids = nullptr;
  Buffer<Span>* spans = nullptr;
  Buffer<int32_t>* words = nullptr;

  bool detailed() const { return spans != nullptr; }

  // Adds the pieces of word number `word`, which starts at `start`.
  void Append(std::span<const Piece> pieces, uint32_t start, int32_t word) const {
    for (const auto [id, span] : pieces) {
      CheckpointNear(ids->size());
      ids->push_back(id);
      if (!detailed()) continue;
      spans->push_back({start + span.start, start + span.end});
      words->push_back(word);
    }
  }

  void DropLast(size_t count) const {
    ids->resize(ids->size() - count);
    if (!detailed()) return;
    spans->resize(spans->size() - count);
    words->resize(words->size() - count);
  }
};

}  // namespace tokenfeed
