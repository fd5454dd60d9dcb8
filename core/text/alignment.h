#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/buffer.h"
#include "core/base/pacing.h"

namespace tokenfeed {

// Maps each byte of a rewritten text to its source: the position of a byte of the character that it
// came from, in the text before the rewrite. If "ab" became "a__b" by an insertion that is
// attributed to "b", the sources are 0, 1, 1, 1. It holds entries only around changes, and is the
// identity until something is recorded.
class Alignment {
 public:
  // The source of inserted text that is attributed to no character, but to the text's start.
  static constexpr int32_t kBeforeText = -1;

  // From `position` on, bytes come one for one from `source` on. Positions must not decrease.
  void RecordCopy(uint32_t position, int32_t source) { Record({position, source, ~uint32_t{0}}); }

  // From `position` on, all bytes come from `source`.
  void RecordInsertion(uint32_t position, int32_t source) { Record({position, source, 0}); }

  void Clear() {
    runs_.clear();
    cursor_ = 0;
  }

  bool is_identity() const { return runs_.empty(); }

  // The source of the byte at `position` of the rewritten text; kBeforeText maps to itself. The
  // search starts where the last call's ended, so it is fast if positions come in order.
  int32_t SourceOf(int32_t position) {
    const auto at = static_cast<uint32_t>(position);
    if (position < 0 || runs_.empty() || at < runs_[0].position) return position;
    while (runs_[cursor_].position > at) CheckpointNear(--cursor_);
    while (cursor_ + 1 < runs_.size() && runs_[cursor_ + 1].position <= at) {
      CheckpointNear(++cursor_);
    }
    return runs_[cursor_].SourceOf(at);
  }

 private:
  struct Run {
    uint32_t position;
    int32_t source;
    uint32_t advance_mask;

    int32_t SourceOf(uint32_t at) const {
      return source + static_cast<int32_t>((at - position) & advance_mask);
    }
  };

  void Record(Run run) {
    const Run last = runs_.empty() ? Run{0, 0, ~uint32_t{0}} : runs_.back();
    if (last.advance_mask != run.advance_mask || last.SourceOf(run.position) != run.source) {
      runs_.push_back(run);
    }
  }

  Buffer<Run> runs_;
  size_t cursor_ = 0;
};

}  // namespace tokenfeed
