#pragma once

#include <cstdint>
#include <variant>

#include "core/collation/collator.h"
#include "core/collation/extent.h"
#include "core/packing/packer.h"

namespace tokenfeed {

// How a long run of inputs becomes batches. Where a batch ends follows from lengths alone.
struct BatchPlan {
  std::variant<Collator, Packer> layout;
  uint32_t batch_size = 32;       // In rows. Positive.
  uint32_t max_batch_tokens = 0;  // Padding included. 0: no limit.
  bool group_by_length = false;   // For a Collator.
  bool skip_bad_inputs = false;

  FieldSet fields() const;
  uint64_t Bytes(const Extent& batch) const;

  // Whether `row` may join `batch`. Any row may join an empty one.
  bool HasRoom(const Extent& batch, const Extent& row) const;
  // Whether no row at all may.
  bool IsFull(const Extent& batch) const { return !HasRoom(batch, Extent::OfRow(0)); }
};

}  // namespace tokenfeed
