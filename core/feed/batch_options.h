#pragma once

#include <cstdint>
#include <memory>

#include "core/feed/layout.h"

namespace tokenfeed {

// How a long run of inputs becomes batches. Where a batch ends follows from lengths alone.
struct BatchOptions {
  std::shared_ptr<const Layout> layout;
  uint32_t batch_size = 32;       // In rows. Positive.
  uint32_t max_batch_tokens = 0;  // Padding included. 0: no limit.
  bool group_by_length = false;   // For collation.
  bool skip_bad_inputs = false;
  bool skip_unlabelled = false;  // It needs inputs that were encoded with their loss masks.
  // The number of inputs in a record: 1, unless its columns are a group. Each gets its own tensors,
  // with the same rows. An Extent then counts each row at the length of its longest input.
  uint32_t parts = 1;

  // As Layout::WhatToKeep, but with `skip_unlabelled` it also leaves out an input if none of the
  // tokens kept has a label.
  Layout::KeepDecision WhatToKeep(const Outline& outline) const;

  uint64_t Bytes(const Extent& batch) const {
    return SaturatingMultiply(parts, layout->Bytes(batch));
  }

  // Whether `row` may join `batch`. Any row may join an empty one.
  bool HasRoom(const Extent& batch, const Extent& row) const;

  // Whether `batch` has no room even for an empty row.
  bool IsFull(const Extent& batch) const { return !HasRoom(batch, Extent::OfRow(0)); }
};

}  // namespace tokenfeed
