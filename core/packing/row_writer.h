#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/executor.h"
#include "core/collation/excerpt.h"
#include "core/collation/tensor.h"
#include "core/packing/options.h"

namespace tokenfeed {

// Excerpts, arranged in rows. No row is empty.
struct Rows {
  std::vector<Excerpt> excerpts;  // Row after row.
  std::vector<uint32_t> ends;     // Of each row, in `excerpts`.

  size_t size() const { return ends.size(); }
  // Where a row's excerpts lie.
  Span operator[](size_t row) const { return {row == 0 ? 0 : ends[row - 1], ends[row]}; }
};

struct PackedBatch {
  Rows rows;
  // For each sequence, where it lies in its row.
  std::vector<Span> boundaries;
  // How many tokens of each sequence have a label. Empty unless Field::kLabels was asked for.
  std::vector<uint32_t> label_counts;
  // Of shape [rows, seq_len].
  std::vector<Tensor> tensors;
  uint32_t seq_len = 0;
  // Where each sequence, and each row's padding, starts in the flattened batch; then the batch's
  // end.
  std::vector<uint32_t> cu_seqlens;
  // The longest step in cu_seqlens.
  uint32_t max_seqlen = 0;
};

// Writes the tensors of `rows`, which keep to the options' limits, were encoded with the fields'
// columns, and have fewer than 2^32 positions. Fails only with the executor's error.
absl::StatusOr<PackedBatch> WriteRows(Rows rows, const PackingOptions& options,
                                      const TensorOptions& tensors, Executor& executor);

}  // namespace tokenfeed
