#pragma once

#include <cstdint>
#include <memory>

#include "core/feed/layout.h"

namespace tokenfeed {

// How a long run of inputs becomes batches. Where a batch ends follows from lengths alone.
struct BatchPlan {
  std::shared_ptr<const Layout> layout;
  uint32_t batch_size = 32;       // In rows. Positive.
  uint32_t max_batch_tokens = 0;  // Padding included. 0: no limit.
  bool group_by_length = false;   // For collation.
  bool skip_bad_inputs = false;
  bool skip_unlabelled = false;  // It needs inputs that were encoded with their loss masks.
  // How many inputs lie side by side in a row. An extent then has the longest of them.
  uint32_t parts = 1;

  // The layout's decision, or that an input without a label is left out.
  Layout::KeepDecision WhatToKeep(const Outline& outline) const;

  uint64_t Bytes(const Extent& batch) const {
    return SaturatingMultiply(parts, layout->Bytes(batch));
  }

  // Whether `row` may join `batch`. Any row may join an empty one.
  bool HasRoom(const Extent& batch, const Extent& row) const;

  // Whether no row at all may.
  bool IsFull(const Extent& batch) const { return !HasRoom(batch, Extent::OfRow(0)); }
};

}  // namespace tokenfeed
