#include "core/collation/collator.h"

#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/collation/outline.h"
#include "core/collation/slicing.h"

namespace tokenfeed {

std::vector<Excerpt> WindowPlan::Cut() const {
  std::vector<Excerpt> rows;
  rows.reserve(extent.rows);
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (uint32_t w = 0; w < windows[i].size(); ++w) {
      CheckpointNear(rows.size());
      rows.push_back(windows[i].Cut(inputs[i], i, w));
    }
  }
  return rows;
}

absl::StatusOr<Collator> Collator::Create(const CollationOptions& options,
                                          const TensorOptions& tensors) {
  const TruncationOptions& truncation = options.truncation;
  const uint32_t max_length = truncation.max_length;
  if (options.padding == Padding::kFixed && max_length == 0) {
    return InvalidArgument("a fixed length must be positive");
  }
  if (options.padding == Padding::kLongest && options.pad_to_multiple_of > 0 &&
      max_length % options.pad_to_multiple_of != 0) {
    return InvalidArgument("max_length is %d, but must be a multiple of pad_to_multiple_of, %d",
                           max_length, options.pad_to_multiple_of);
  }
  if (truncation.return_overflowing && max_length > 0 && truncation.stride >= max_length) {
    return InvalidArgument("stride is %d, but must be less than the length of a window, %d",
                           truncation.stride, max_length);
  }
  // No input has as many as 2^30 tokens.
  if (options.first_position > 1 << 30) {
    return InvalidArgument("a first_position of %d may take positions past %d",
                           options.first_position, INT32_MAX);
  }
  TF_RETURN_IF_ERROR(tensors.CheckId("pad_token_id", options.pad_id));
  return Collator(options, tensors);
}

absl::Status Collator::Check(const EncodedInput& input) const {
  const EncodedInput ended = Outline::Of(input).EndingIn(options_.appended_eos_id);
  return Windows::Plan(ended, options_.truncation).status();
}

absl::StatusOr<WindowPlan> Collator::Plan(std::vector<EncodedInput> inputs) const {
  WindowPlan plan{.inputs = std::move(inputs)};
  plan.windows.reserve(plan.inputs.size());
  for (EncodedInput& input : plan.inputs) {
    Checkpoint();
    if (options_.appended_eos_id) input = Outline::Of(input).EndingIn(options_.appended_eos_id);
    const absl::StatusOr<Windows> windows = Windows::Plan(input, options_.truncation);
    if (!windows.ok()) return AtInput(plan.windows.size(), windows.status());
    plan.extent += windows->extent();
    plan.windows.push_back(*windows);
  }
  return plan;
}

uint64_t Collator::Width(const Extent& extent) const {
  if (options_.padding == Padding::kFixed) return options_.truncation.max_length;
  const uint32_t multiple = options_.pad_to_multiple_of;
  if (options_.padding == Padding::kNone || multiple == 0) return extent.longest;
  return DivideRoundingUp(extent.longest, multiple) * multiple;
}

uint64_t Collator::Positions(const Extent& extent) const {
  if (options_.padding == Padding::kNone) return extent.tokens;
  return SaturatingMultiply(extent.rows, Width(extent));
}

uint64_t Collator::Bytes(const Extent& extent) const {
  // A reply gives each row's input index, length, window number, offset and count of labels, as
  // varints of up to 5 bytes.
  const uint64_t row_bytes = fields().contains(Field::kLabels) ? 30 : 25;
  return SaturatingAdd(tensors_.Bytes(Positions(extent)),
                       SaturatingMultiply(extent.rows, row_bytes));
}

Collator::Margins Collator::MarginsOf(uint32_t length, uint32_t width) const {
  if (options_.padding == Padding::kNone) return {};
  if (options_.padding_side == Side::kLeft) return {.left = width - length};
  return {.right = width - length};
}

void Collator::WriteRow(Field field, const Excerpt& row, uint32_t width, TensorCursor& out) const {
  const auto pad = [&](size_t count) {
    if (count > 0) out.Fill(count * ValuesPerToken(field), PaddingOf(field, options_.pad_id));
  };
  const Margins margins = MarginsOf(row.length(), width);
  pad(margins.left);
  if (field == Field::kPositionIds) {
    out.Count(row.length(), options_.first_position);
  } else {
    WriteField(field, row.source, row.range, out);
  }
  pad(margins.right);
}

absl::StatusOr<CollatedBatch> Collator::Collate(std::vector<Excerpt> rows,
                                                Executor& executor) const {
  const bool padded = options_.padding != Padding::kNone;
  CollatedBatch batch;
  Extent extent;
  if (!padded) {
    batch.row_offsets.reserve(rows.size() + 1);
    batch.row_offsets.push_back(0);
  }
  for (const Excerpt& row : rows) {
    CheckpointNear(extent.rows);
    extent += Extent::OfRow(row.length());
    if (!padded) batch.row_offsets.push_back(extent.tokens);
    if (fields().contains(Field::kLabels))
      batch.label_counts.push_back(CountLabels(row.source, row.range));
  }
  batch.seq_len = Width(extent);
  batch.tensors =
      tensors_.Allocate(padded ? Shape{static_cast<uint32_t>(rows.size()), batch.seq_len}
                               : Shape{batch.row_offsets.back()});

  const auto start_of = [&](size_t row) -> uint64_t {
    return padded ? row * batch.seq_len : batch.row_offsets[row];
  };
  const std::vector<size_t> edges =
      SliceByPositions(rows.size(), [&](size_t row) { return start_of(row + 1) - start_of(row); });
  TF_RETURN_IF_ERROR(executor.ForEach(edges.size() - 1, [&](size_t slice) {
    for (Tensor& tensor : batch.tensors) {
      TensorCursor out = tensor.At(start_of(edges[slice]));
      for (size_t row = edges[slice]; row < edges[slice + 1]; ++row) {
        Checkpoint();
        WriteRow(tensor.field, rows[row], batch.seq_len, out);
      }
    }
  }));
  batch.rows = std::move(rows);
  return batch;
}

}  // namespace tokenfeed
