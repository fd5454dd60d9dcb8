#pragma once

#include <cstdint>
#include <span>

#include "core/collation/collator.h"
#include "core/packing/packer.h"

namespace tokenfeed {

// What became of tokens as a batch was laid out.
struct RowCounts {
  bool packed = false;
  uint64_t positions = 0;
  uint64_t filled = 0;  // The positions that are not padding.
  uint64_t overflow_windows = 0;
  uint64_t truncated_tokens = 0;  // Those that windows leave out. Packing has its own statistics.
};

RowCounts CountRows(const Collator& collator, std::span<const Excerpt> windows);
RowCounts CountRows(const Packer& packer, const Rows& rows);

// For windows that become no batch, and so have no positions.
RowCounts CountWindows(const Collator& collator, const WindowPlan& plan);

}  // namespace tokenfeed
