// Collation as a Layout: a row for each window.

#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/feed/arranger.h"
#include "core/feed/layout.h"
#include "core/packing/ordering.h"

namespace tokenfeed {
namespace {

class WindowCutter final : public InputCutter {
 public:
  explicit WindowCutter(const TruncationOptions& options) : options_(options) {}

  void Begin(Kept kept, const TokenFrame& frame) override {
    windows_ = *Windows::Plan(kept.first, kept.second, frame, options_);
    special_count_ = frame.special_count();
    next_ = 0;
  }

  std::optional<Cut> Next() override {
    if (!windows_ || next_ == windows_->size()) return std::nullopt;
    const Window window = (*windows_)[next_];
    return Cut{next_++, window.first.size() + window.second.size() + special_count_};
  }

 private:
  const TruncationOptions& options_;
  std::optional<Windows> windows_;
  uint32_t special_count_ = 0;
  uint32_t next_ = 0;
};

class WindowLayout final : public Layout {
 public:
  explicit WindowLayout(const Collator& collator) : collator_(collator) {}

  Options options() const override { return collator_.options(); }
  FieldSet fields() const override { return collator_.fields(); }
  TokenId pad_id() const override { return collator_.options().pad_id; }
  bool packs() const override { return false; }
  uint64_t Positions(const Extent& extent) const override { return collator_.Positions(extent); }
  uint64_t Bytes(const Extent& extent) const override { return collator_.Bytes(extent); }

  KeepDecision WhatToKeep(const Outline& outline) const override {
    const EncodedInput input = Ended(outline);
    const absl::StatusOr<Windows> windows = Windows::Plan(input, truncation());
    if (!windows.ok())
      return {{.rejected = true, .reason = std::string(windows.status().message())}};
    const EncodedInput kept = windows->size() > 1 ? input : windows->Cut(input, 0, 0).source;
    const Window whole = Windows::Whole(input);
    return {.verdict = {input.length(), input.length()},
            .kept = {whole.first.size(), whole.second.size()},
            .excerpts = windows->size(),
            .has_label = outline.HasLabelIn(kept, {0, kept.length()})};
  }

  std::unique_ptr<InputCutter> NewCutter() const override {
    return std::make_unique<WindowCutter>(truncation());
  }

  Excerpt ExcerptOf(const Outline& outline, uint64_t index, Cut cut) const override {
    const EncodedInput input = Ended(outline);
    return Windows::Plan(input, truncation())->Cut(input, index, cut.place);
  }

  Excerpt FillerOf(const Outline& outline) const override {
    return {.source = outline.input, .range = {0, 1}, .input_length = 1};
  }

  RowPlan Arrange(std::span<const uint32_t> lengths) const override {
    RowPlan rows{.sequences = InputOrder(lengths.size())};
    rows.row_ends.resize(lengths.size());
    PacedIota(rows.row_ends, 1);
    return rows;
  }

  std::unique_ptr<Arranger> NewArranger(InputCutter& /*cutter*/,
                                        bool group_by_length) const override {
    return MakeWindowArranger(group_by_length);
  }

  RowCounts Count(const Rows& rows) const override { return CountRows(collator_, rows.excerpts); }

  absl::StatusOr<Tensors> Write(Rows rows, Executor& executor) const override {
    TF_ASSIGN_OR_RETURN(CollatedBatch batch, collator_.Collate(std::move(rows.excerpts), executor));
    return Tensors(std::move(batch));
  }

 private:
  const TruncationOptions& truncation() const { return collator_.options().truncation; }

  EncodedInput Ended(const Outline& outline) const {
    return outline.EndingIn(collator_.options().appended_eos_id);
  }

  Collator collator_;
};

}  // namespace

std::shared_ptr<const Layout> Layout::Of(const Collator& collator) {
  return std::make_shared<WindowLayout>(collator);
}

}  // namespace tokenfeed
