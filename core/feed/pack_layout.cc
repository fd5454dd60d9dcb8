// Packing as a Layout: several sequences in a row.

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "core/feed/arranger.h"
#include "core/feed/layout.h"
#include "core/packing/sequence_cutter.h"
#include "core/packing/strategy.h"

namespace tokenfeed {
namespace {

class PackCutter final : public InputCutter {
 public:
  explicit PackCutter(const PackingOptions& options) : cutter_(options) {}

  void Count(const Verdict& verdict) override { cutter_.Count(verdict.length, verdict.kept); }
  void Begin(Kept kept, const TokenFrame& /*frame*/) override { cutter_.Begin(kept.first); }

  std::optional<Cut> Next() override {
    const std::optional<Span> range = cutter_.Next();
    return range ? std::optional(Cut{range->start, range->size()}) : std::nullopt;
  }

  void EndRows(uint64_t count) override { cutter_.EndRows(count); }
  std::optional<PackingStats> stats() const override { return cutter_.stats(); }

 private:
  SequenceCutter cutter_;
};

class PackLayout final : public Layout {
 public:
  explicit PackLayout(const Packer& packer) : packer_(packer) {}

  Options options() const override { return packing(); }
  FieldSet fields() const override { return packer_.fields(); }
  TokenId pad_id() const override { return packing().pad_id; }
  bool packs() const override { return true; }
  uint64_t Positions(const Extent& extent) const override { return packer_.Positions(extent); }
  uint64_t Bytes(const Extent& extent) const override { return packer_.Bytes(extent); }

  KeepDecision WhatToKeep(const Outline& outline) const override {
    const EncodedInput input = outline.EndingIn(packing().appended_eos_id);
    Verdict verdict = tokenfeed::WhatToKeep(input, packing());
    const uint32_t kept = verdict.kept;
    return {.verdict = std::move(verdict),
            .kept = {kept},
            .excerpts = DivideRoundingUp(kept, packing().max_length),
            .has_label = outline.HasLabelIn(input, {1, kept})};
  }

  std::unique_ptr<InputCutter> NewCutter() const override {
    return std::make_unique<PackCutter>(packing());
  }

  Excerpt ExcerptOf(const Outline& outline, uint64_t index, Cut cut) const override {
    return SequenceOf(outline.EndingIn(packing().appended_eos_id), index,
                      {cut.place, cut.place + cut.length});
  }

  Excerpt FillerOf(const Outline& outline) const override {
    return ExcerptOf(outline, 0,
                     {0, std::min(WhatToKeep(outline).verdict.length, packing().max_length)});
  }

  RowPlan Arrange(std::span<const uint32_t> lengths) const override {
    return PlanRows(lengths, packing().limits(), packing().strategy, packing().seed);
  }

  std::unique_ptr<Arranger> NewArranger(InputCutter& cutter,
                                        bool /*group_by_length*/) const override {
    return MakePackArranger(packing(), cutter);
  }

  RowCounts Count(const Rows& rows) const override { return CountRows(packer_, rows); }

  absl::StatusOr<Tensors> Write(Rows rows, Executor& executor) const override {
    TF_ASSIGN_OR_RETURN(PackedBatch batch, packer_.Write(std::move(rows), executor));
    return Tensors(std::move(batch));
  }

 private:
  const PackingOptions& packing() const { return packer_.options(); }

  Packer packer_;
};

}  // namespace

std::shared_ptr<const Layout> Layout::Of(const Packer& packer) {
  return std::make_shared<PackLayout>(packer);
}

}  // namespace tokenfeed
