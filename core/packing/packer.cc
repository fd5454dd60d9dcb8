#include "core/packing/packer.h"

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/collation/outline.h"
#include "core/packing/sequence_cutter.h"
#include "core/packing/strategy.h"

namespace tokenfeed {
namespace {

// A lower bound: every sequence is as long as it can be, and every row is full.
Extent LeastExtent(std::span<const Verdict> verdicts, uint32_t max_length) {
  Extent extent;
  PacedForEach(verdicts, [&](const Verdict& verdict) {
    extent.tokens += verdict.kept;
    extent.excerpts += DivideRoundingUp(verdict.kept, max_length);
  });
  extent.rows = DivideRoundingUp(extent.tokens, max_length);
  return extent;
}

std::vector<Excerpt> CutAll(std::span<const EncodedInput> inputs, std::span<const Verdict> verdicts,
                            SequenceCutter& cutter) {
  std::vector<Excerpt> sequences;
  sequences.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    cutter.Begin(verdicts[i].kept);
    while (const std::optional<Span> range = cutter.Next()) {
      Checkpoint();
      PacedMakeRoom(sequences);
      sequences.push_back(SequenceOf(inputs[i], i, *range));
    }
  }
  return sequences;
}

Rows Arrange(std::vector<Excerpt> sequences, const PackingOptions& options) {
  Buffer<uint32_t> lengths;
  PacedForEach(sequences, [&](const Excerpt& sequence) { lengths.push_back(sequence.length()); });
  const RowPlan plan = PlanRows(lengths, options.limits(), options.strategy, options.seed);
  Rows rows;
  rows.ends.reserve(plan.rows());
  PacedForEach(plan.row_ends, [&](uint32_t end) { rows.ends.push_back(end); });
  rows.excerpts.reserve(sequences.size());
  PacedForEach<4096>(plan.sequences,
                     [&](uint32_t index) { rows.excerpts.push_back(std::move(sequences[index])); });
  return rows;
}

}  // namespace

absl::StatusOr<Packer> Packer::Create(const PackingOptions& options, const TensorOptions& tensors) {
  if (options.max_length == 0) return InvalidArgument("packing needs a positive max_length");
  if (options.first_position > 0 &&
      uint64_t{options.first_position} + options.max_length - 1 > INT32_MAX) {
    return InvalidArgument("a first_position of %d takes positions past %d", options.first_position,
                           INT32_MAX);
  }
  TF_RETURN_IF_ERROR(tensors.CheckId("pad_token_id", options.pad_id));
  TF_RETURN_IF_ERROR(tensors.CheckId("separator_token_id", options.separator_id.value_or(0)));
  return Packer(options, tensors);
}

uint64_t Packer::Positions(const Extent& extent) const {
  return SaturatingMultiply(extent.rows, options_.max_length);
}

uint64_t Packer::Bytes(const Extent& extent) const {
  // With each number as the longest varint.
  constexpr uint64_t kRowBytes = 40;
  const uint64_t sequence_bytes = fields().contains(Field::kLabels) ? 39 : 34;
  return SaturatingAdd(tensors_.Bytes(Positions(extent)),
                       extent.rows * kRowBytes + extent.excerpts * sequence_bytes);
}

absl::Status Packer::Check(const EncodedInput& input) const {
  const Verdict verdict =
      WhatToKeep(Outline::Of(input).EndingIn(options_.appended_eos_id), options_);
  return verdict.rejected ? absl::InvalidArgumentError(verdict.reason) : absl::OkStatus();
}

absl::StatusOr<Packing> Packer::Plan(std::span<const EncodedInput> inputs,
                                     absl::FunctionRef<absl::Status(uint64_t)> admit) const {
  Packing packing;
  SequenceCutter cutter(options_);
  std::vector<EncodedInput> ended;
  ended.reserve(inputs.size());
  std::vector<Verdict> verdicts;
  verdicts.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    Checkpoint();
    ended.push_back(Outline::Of(inputs[i]).EndingIn(options_.appended_eos_id));
    Verdict& verdict = verdicts.emplace_back(WhatToKeep(ended.back(), options_));
    if (verdict.rejected) return AtInput(i, absl::InvalidArgumentError(verdict.reason));
    if (verdict.kept == 0) {
      PacedMakeRoom(packing.skipped);
      packing.skipped.push_back({i, std::move(verdict.reason)});
    }
    cutter.Count(verdict.length, verdict.kept);
  }
  TF_RETURN_IF_ERROR(admit(Bytes(LeastExtent(verdicts, options_.max_length))));

  packing.rows = Arrange(CutAll(ended, verdicts, cutter), options_);
  for (const Excerpt& sequence : packing.rows.excerpts) {
    CheckpointNear(packing.extent.excerpts);
    packing.extent += Extent::OfRow(sequence.length());
  }
  packing.extent.rows = packing.rows.size();
  cutter.EndRows(packing.rows.size());
  packing.stats = cutter.stats();
  return packing;
}

}  // namespace tokenfeed
