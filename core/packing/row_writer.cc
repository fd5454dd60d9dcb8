#include "core/packing/row_writer.h"

#include <algorithm>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/collation/slicing.h"

namespace tokenfeed {
namespace {

uint32_t LastTypeId(const Excerpt& sequence) {
  uint32_t type_id = 0;
  ForEachRun(sequence.source, {sequence.range.end - 1, sequence.range.end},
             [&](const TokenRun& run) { type_id = run.item.type_id; });
  return type_id;
}

// A sequence's first token has no label, or it would be predicted from the sequence before.
Span LabelledRange(const Excerpt& sequence) {
  return {sequence.range.start + 1, sequence.range.end};
}

// Writes one field of one row after another.
class FieldWriter {
 public:
  FieldWriter(const PackingOptions& options, Field field, TensorCursor out)
      : options_(options), field_(field), out_(out) {}

  void WriteRow(const PackedBatch& batch, size_t row) {
    const Span sequences = batch.rows[row];
    for (uint32_t i = sequences.start; i < sequences.end; ++i) {
      Checkpoint();
      const bool separated = options_.separator_id && i + 1 < sequences.end;
      WriteSequence(batch.rows.excerpts[i], i - sequences.start + 1, separated ? 1 : 0);
    }
    WritePadding(batch.seq_len - batch.boundaries[sequences.end - 1].end);
  }

 private:
  // Writes the `number`th sequence of a row and the `gap` after it.
  void WriteSequence(const Excerpt& sequence, uint32_t number, uint32_t gap) {
    const EncodedInput& source = sequence.source;
    switch (field_) {
      case Field::kIds:
        WriteField(field_, source, sequence.range, out_);
        if (gap) out_.Fill(gap, *options_.separator_id);
        break;
      case Field::kTypeIds:
      case Field::kSpecialTokensMask:
        WriteField(field_, source, sequence.range, out_);
        out_.Fill(gap, field_ == Field::kTypeIds ? LastTypeId(sequence) : 1);
        break;
      case Field::kLabels:
        out_.Fill(1, kNoLabel);
        WriteField(field_, source, LabelledRange(sequence), out_);
        out_.Fill(gap, kNoLabel);
        break;
      case Field::kPositionIds:
        out_.Count(sequence.length() + gap, options_.first_position);
        break;
      default:
        out_.Fill(sequence.length() + gap, field_ == Field::kSegmentIds ? number : 1);
    }
  }

  void WritePadding(uint32_t count) {
    if (field_ == Field::kPositionIds) {
      out_.Count(count, options_.first_position);
    } else {
      out_.Fill(count, PaddingOf(field_, options_.pad_id));
    }
  }

  const PackingOptions& options_;
  Field field_;
  TensorCursor out_;
};

void FindBoundaries(uint32_t gap, PackedBatch& batch) {
  batch.boundaries.reserve(batch.rows.excerpts.size());
  batch.cu_seqlens.reserve(batch.rows.excerpts.size() + batch.rows.size() + 1);
  for (uint32_t row = 0; row < batch.rows.size(); ++row) {
    const uint32_t row_start = row * batch.seq_len;
    uint32_t start = 0;
    for (uint32_t i = batch.rows[row].start; i < batch.rows[row].end; ++i) {
      CheckpointNear(i);
      batch.cu_seqlens.push_back(row_start + start);
      batch.boundaries.push_back({start, start + batch.rows.excerpts[i].length()});
      start = batch.boundaries.back().end + gap;
    }
    const uint32_t end = batch.boundaries.back().end;
    if (end < batch.seq_len) batch.cu_seqlens.push_back(row_start + end);
  }
  batch.cu_seqlens.push_back(batch.rows.size() * batch.seq_len);
  for (size_t i = 1; i < batch.cu_seqlens.size(); ++i) {
    CheckpointNear(i);
    batch.max_seqlen = std::max(batch.max_seqlen, batch.cu_seqlens[i] - batch.cu_seqlens[i - 1]);
  }
}

}  // namespace

absl::StatusOr<PackedBatch> WriteRows(Rows rows, const PackingOptions& options,
                                      const TensorOptions& tensors, Executor& executor) {
  PackedBatch batch{.rows = std::move(rows), .seq_len = options.max_length};
  FindBoundaries(options.limits().gap, batch);
  if (tensors.fields.contains(Field::kLabels)) {
    PacedForEach<4096>(batch.rows.excerpts, [&](const Excerpt& sequence) {
      batch.label_counts.push_back(CountLabels(sequence.source, LabelledRange(sequence)));
    });
  }
  batch.tensors = tensors.Allocate({static_cast<uint32_t>(batch.rows.size()), batch.seq_len});
  const std::vector<size_t> edges =
      SliceByPositions(batch.rows.size(), [&](size_t /*row*/) { return batch.seq_len; });
  TF_RETURN_IF_ERROR(executor.ForEach(edges.size() - 1, [&](size_t slice) {
    for (Tensor& tensor : batch.tensors) {
      FieldWriter writer(options, tensor.field, tensor.At(edges[slice] * batch.seq_len));
      for (size_t row = edges[slice]; row < edges[slice + 1]; ++row) writer.WriteRow(batch, row);
    }
  }));
  return batch;
}

}  // namespace tokenfeed
