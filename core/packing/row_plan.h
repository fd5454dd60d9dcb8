// What the packing strategies work with. They see only lengths.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/base/buffer.h"

namespace tokenfeed {

// What a row may hold. A row's "room" is the longest sequence that it can still take.
struct RowLimits {
  uint32_t capacity = 0;
  uint32_t gap = 0;  // The positions between neighbouring sequences.
  uint32_t max_sequences = UINT32_MAX;

  // A length with its gap. Sequences fit a row if their pitches sum to at most Pitch(capacity).
  uint64_t Pitch(uint32_t length) const { return uint64_t{length} + gap; }

  // Whether max_sequences can be what stops a row from taking sequences as short as `shortest`.
  bool LimitsNumber(uint32_t shortest) const {
    return Pitch(capacity) / Pitch(shortest) > max_sequences;
  }

  // The room left when `used` more positions are taken and the row then holds `sequences`.
  uint32_t RoomAfter(uint32_t room, uint32_t used, uint32_t sequences) const {
    const uint32_t left = room - used;
    return sequences >= max_sequences ? 0 : left - std::min(left, gap);
  }
};

// The row that is being filled, when rows are filled one after another.
class OpenRow {
 public:
  explicit OpenRow(const RowLimits& limits) : limits_(limits), room_(limits.capacity) {}

  uint32_t room() const { return room_; }
  // `length` is at most room().
  void Add(uint32_t length) { room_ = limits_.RoomAfter(room_, length, ++sequences_); }
  void Clear() { *this = OpenRow(limits_); }

 private:
  RowLimits limits_;
  uint32_t room_;
  uint32_t sequences_ = 0;
};

// Which sequences share each row, in four bytes a sequence and four a row.
struct RowPlan {
  Buffer<uint32_t> sequences;  // Indices into the lengths, row after row.
  Buffer<uint32_t> row_ends;   // In `sequences`.

  size_t rows() const { return row_ends.size(); }
  uint32_t RowStart(size_t row) const { return row == 0 ? 0 : row_ends[row - 1]; }
  std::span<const uint32_t> Row(size_t row) const {
    return {sequences.data() + RowStart(row), sequences.data() + row_ends[row]};
  }
};

}  // namespace tokenfeed
