#include "core/dataset/arrangement.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/base/pacing.h"
#include "core/packing/ordering.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

// Records and excerpts are numbered in 32 bits.
constexpr uint64_t kMaxCount = INT32_MAX;

// Decides for a record whose columns are a group. It is left out if any of its inputs is. Otherwise
// it counts as one excerpt, as long as the longest of its inputs after truncation.
Layout::KeepDecision WhatToKeepOfGroup(const StoredRecord& record, const TokenStore& tokens,
                                       const BatchOptions& batching) {
  Layout::KeepDecision whole{.excerpts = 1};
  for (size_t part = 0; part < record.inputs.size(); ++part) {
    const Outline outline = tokens.codec().OutlineOf(record.inputs[part], part);
    Layout::KeepDecision decision = batching.WhatToKeep(outline);
    if (std::string& reason = decision.verdict.reason; !reason.empty()) {
      reason = SafeFormat("column %d: %s", part, reason);
      return decision;
    }
    whole.kept.first =
        std::max(whole.kept.first, batching.layout->ExcerptOf(outline, 0, {}).length());
  }
  return whole;
}

absl::StatusOr<Layout::KeepDecision> WhatToKeep(const StoredRecord& record,
                                                const TokenStore& tokens,
                                                const BatchOptions& batching) {
  if (record.is(StoredInput::kBad)) {
    TF_ASSIGN_OR_RETURN(std::string reason, tokens.NoteOf(record));
    return Layout::KeepDecision{{.rejected = true, .reason = std::move(reason)}};
  }
  if (batching.parts > 1) return WhatToKeepOfGroup(record, tokens, batching);
  return batching.WhatToKeep(tokens.codec().OutlineOf(record.inputs[0], 0));
}

class RecordArranger {
 public:
  RecordArranger(const TokenStore& tokens, const BatchOptions& batching)
      : tokens_(tokens), batching_(batching), cutter_(batching.layout->NewCutter()) {}

  absl::StatusOr<Arrangement> Run(Seeds seeds) && {
    if (tokens_.size() > kMaxCount)
      return InvalidArgument("at most %d records can be shuffled together", kMaxCount);
    kept_.Room(tokens_.size());
    TF_RETURN_IF_ERROR(
        tokens_.ForEach([&](const StoredRecord& record) { return Measure(record); }));
    TF_RETURN_IF_ERROR(CheckExcerpts());

    for (auto* column : {&out_.records, &out_.places, &out_.lengths}) column->Room(excerpts_);
    CutRecords(seeds.records ? ShuffledOrder(kept_.size(), *seeds.records)
                             : InputOrder(kept_.size()));
    kept_ = {};

    out_.rows = batching_.layout->Arrange(out_.lengths);
    const size_t rows = out_.rows.rows();
    out_.row_order =
        batching_.layout->packs() ? Mix(out_.rows, rows, seeds.rows) : InputOrder(rows);
    cutter_->EndRows(rows);
    out_.stats = cutter_->stats().value_or(PackingStats());
    return std::move(out_);
  }

 private:
  static constexpr uint32_t kLeftOut = UINT32_MAX;

  absl::Status Measure(const StoredRecord& record) {
    const auto index = static_cast<uint32_t>(kept_.size());
    kept_.push_back({.second = kLeftOut});
    if (record.is(StoredInput::kHeldOut)) {
      ++out_.held_out;
      return absl::OkStatus();
    }
    TF_ASSIGN_OR_RETURN(const Layout::KeepDecision decision,
                        WhatToKeep(record, tokens_, batching_));
    const Verdict& verdict = decision.verdict;
    if (verdict.rejected && !batching_.skip_bad_inputs)
      return InvalidArgument("%s: %s", tokens_.PlaceOf(record), verdict.reason);
    cutter_->Count(verdict);
    total_tokens_ += verdict.length;
    if (verdict.reason.empty()) {
      kept_.back() = decision.kept;
      excerpts_ += decision.excerpts;
    } else {
      out_.skipped.push_back(index);
    }
    return absl::OkStatus();
  }

  // A few bytes of options must not be able to claim all memory.
  absl::Status CheckExcerpts() const {
    const uint64_t limit =
        std::min<uint64_t>((1 << 24) + kept_.size() + total_tokens_ / 16, kMaxCount);
    if (excerpts_ <= limit) return absl::OkStatus();
    return InvalidArgument(
        "the plan cuts the records into %d pieces, and the limit for this data set is %d; raise "
        "max_length, or lower stride",
        excerpts_, limit);
  }

  void CutRecords(const Buffer<uint32_t>& order) {
    const TokenFrame& frame = *tokens_.codec().OutlineOf({}, 0).input.form;
    for (const uint32_t record : order) {
      Checkpoint();
      const Kept kept = kept_[record];
      if (kept.second == kLeftOut) continue;
      if (batching_.parts > 1) {
        Add(record, {0, kept.first});
        continue;
      }
      cutter_->Begin(kept, frame);
      while (const std::optional<Cut> cut = cutter_->Next()) Add(record, *cut);
    }
  }

  void Add(uint32_t record, Cut cut) {
    CheckpointNear(out_.records.size());
    out_.records.push_back(record);
    out_.places.push_back(cut.place);
    out_.lengths.push_back(cut.length);
  }

  const TokenStore& tokens_;
  const BatchOptions& batching_;
  std::unique_ptr<InputCutter> cutter_;
  Arrangement out_;
  Buffer<Kept> kept_;  // For each record.
  uint64_t total_tokens_ = 0;
  uint64_t excerpts_ = 0;  // Concatenating adds up to one for each record.
};

}  // namespace

Extent Arrangement::ExtentOf(uint32_t row) const {
  Extent extent;
  Checkpoint();
  PacedForEach(rows.Row(row), [&](uint32_t excerpt) { extent += Extent::OfRow(lengths[excerpt]); });
  extent.rows = 1;
  return extent;
}

absl::StatusOr<Arrangement> Arrange(const TokenStore& tokens, const BatchOptions& batching,
                                    Seeds seeds) {
  return RecordArranger(tokens, batching).Run(seeds);
}

absl::StatusOr<std::string> WhySkipped(const StoredRecord& record, const TokenStore& tokens,
                                       const BatchOptions& batching) {
  TF_ASSIGN_OR_RETURN(const Layout::KeepDecision decision, WhatToKeep(record, tokens, batching));
  std::string reason;  // A file's name need not be UTF-8.
  utf8::AppendLossy(SafeFormat("%s: %s", tokens.PlaceOf(record), decision.verdict.reason), reason);
  return reason;
}

Buffer<uint32_t> Mix(const RowPlan& groups, size_t count, std::optional<uint64_t> seed) {
  if (seed) return ShuffledOrder(count, *seed);
  Buffer<uint32_t> order = InputOrder(count);
  PacedSort(order, [&](uint32_t group) { return groups.Row(group).front(); });
  return order;
}

}  // namespace tokenfeed
