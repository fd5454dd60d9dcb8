#include "core/dataset/epoch.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/base/status.h"
#include "core/dataset/record_cutter.h"
#include "core/text/utf8.h"

namespace tokenfeed {

Epoch::Epoch(std::string fingerprint, const BatchPlan& plan, TokenStore tokens, CacheFile plan_file)
    : fingerprint_(std::move(fingerprint)),
      plan_(plan),
      tokens_(std::move(tokens)),
      plan_file_(std::move(plan_file)),
      header_(plan_file_.header<PlanHeader>()) {}

std::optional<PackingStats> Epoch::stats() const {
  if (!std::holds_alternative<Packer>(plan_.layout)) return std::nullopt;
  return header_.stats;
}

absl::StatusOr<StoredBatch> Epoch::Find(uint64_t index) const {
  return plan_file_.At(header_.batches, index);
}

absl::StatusOr<Rows> Epoch::Read(const StoredBatch& batch) const {
  Buffer<StoredExcerpt> excerpts;
  TF_RETURN_IF_ERROR(
      plan_file_.Append(header_.excerpts, batch.first_excerpt, batch.extent.excerpts, excerpts));
  const auto columns = std::make_shared<TokenColumns>();
  columns->ids.Room(batch.extent.tokens);
  Rows rows;
  rows.excerpts.reserve(excerpts.size());
  rows.ends.reserve(batch.extent.rows);
  for (const StoredExcerpt& stored : excerpts) {
    TF_ASSIGN_OR_RETURN(const StoredRecord record, tokens_.At(stored.record));
    TF_ASSIGN_OR_RETURN(rows.excerpts.emplace_back(), Cut(stored, record));
    TF_RETURN_IF_ERROR(tokens_.Load(record, columns, rows.excerpts.back()));
    if (stored.ends_row) rows.ends.push_back(rows.excerpts.size());
  }
  return rows;
}

absl::StatusOr<Excerpt> Epoch::Cut(const StoredExcerpt& stored, const StoredRecord& record) const {
  const EncodedInput outline = tokens_.Outline(record);
  if (const auto* collator = std::get_if<Collator>(&plan_.layout)) {
    TF_ASSIGN_OR_RETURN(const auto windows, Windows::Plan(outline, collator->options().truncation));
    return windows.Cut(outline, stored.record, stored.place);
  }
  TF_ASSIGN_OR_RETURN(const Verdict verdict, JudgeRecord(record, tokens_, plan_));
  return Excerpt{.source = outline,
                 .range = {stored.place, stored.place + stored.length},
                 .input_index = stored.record,
                 .input_length = verdict.length,
                 .place = stored.place};
}

absl::StatusOr<SkippedInput> Epoch::Skipped(uint64_t number) const {
  TF_ASSIGN_OR_RETURN(const uint32_t index, plan_file_.At(header_.skipped, number));
  TF_ASSIGN_OR_RETURN(const StoredRecord record, tokens_.At(index));
  TF_ASSIGN_OR_RETURN(const Verdict verdict, JudgeRecord(record, tokens_, plan_));
  TF_ASSIGN_OR_RETURN(const std::string place, tokens_.PlaceOf(index));
  // A file's name need not be UTF-8, as a reply's strings must be.
  SkippedInput skipped{.index = index};
  utf8::AppendLossy(SafeFormat("%s: %s", place, verdict.reason), skipped.reason);
  return skipped;
}

PlannedBatch FillerBatch(const BatchPlan& plan, uint64_t index) {
  const auto columns = std::make_shared<TokenColumns>();
  columns->ids.push_back(std::visit([](auto& kind) { return kind.options().pad_id; }, plan.layout));
  columns->offsets.push_back({});
  columns->word_ids.push_back(-1);
  columns->loss_mask.push_back(0);
  const EncodedInput input{.columns = columns,
                           .first = {0, 1},
                           .first_part_excluded = true,
                           .last_part_excluded = true,
                           .any_part_excluded = true};
  uint32_t length = 1;
  if (const auto* packer = std::get_if<Packer>(&plan.layout)) {
    length = std::min(Judge(input, packer->options()).length, packer->options().max_length);
  }
  return {.index = index,
          .rows = {{{.source = input, .range = {0, length}, .input_length = length}}, {1}},
          .extent = Extent::OfRow(length)};
}

}  // namespace tokenfeed
