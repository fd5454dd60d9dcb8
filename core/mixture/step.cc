#include "core/mixture/step.h"

#include <algorithm>
#include <utility>

#include "core/base/pacing.h"
#include "core/mixture/balance.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

Origin OriginOf(const Leg& leg, RecordOrigin record) {
  Origin origin{.source = leg.source->name(), .position = record.position, .pass = leg.pass};
  utf8::AppendLossy(record.path, origin.file);
  return origin;
}

}  // namespace

Span Leg::skipped() const {
  const uint64_t count = window->arranged().skipped.size();
  if (window->rows() == 0) return {0, static_cast<uint32_t>(count)};
  const auto before = [&](uint32_t row) {
    return static_cast<uint32_t>(DivideRoundingUp(count * row, window->rows()));
  };
  return {before(rows.start), before(rows.end)};
}

absl::StatusOr<SkippedRecord> Leg::Skipped(uint32_t number) const {
  const TokenStore& tokens = window->tokens();
  Buffer<StoredInput> room;
  TF_ASSIGN_OR_RETURN(const StoredRecord record,
                      tokens.At(window->arranged().skipped[number], room));
  TF_ASSIGN_OR_RETURN(std::string reason, WhySkipped(record, tokens, source->batching()));
  return SkippedRecord{OriginOf(*this, tokens.OriginOf(record)), std::move(reason)};
}

Buffer<StepRow> Step::Deal(uint32_t rank, uint32_t batch_size, bool balance) const {
  const size_t first = std::min<uint64_t>(uint64_t{rank} * batch_size, rows.size());
  const size_t count = std::min<size_t>(batch_size, rows.size() - first);
  Buffer<StepRow> hand;
  if (!balance || count == 0 || count == rows.size()) {
    PacedAppend(hand, std::span(rows).subspan(first, count));
    return hand;
  }
  Buffer<uint64_t> costs;
  PacedForEach(rows, [&](StepRow at) { costs.push_back(legs[at.leg].window->CostOf(at.row)); });
  const Buffer<uint32_t> order = Balance(costs, batch_size);
  PacedForEach(std::span(order).subspan(first, count),
               [&](uint32_t i) { hand.push_back(rows[i]); });
  return hand;
}

Extent Step::ExtentOf(std::span<const StepRow> hand) const {
  Extent extent;
  for (const StepRow at : hand) extent += legs[at.leg].window->ExtentOf(at.row);
  return extent;
}

absl::StatusOr<MixedRows> Step::Read(std::span<const StepRow> hand, const BatchOptions& batching,
                                     bool with_extras) const {
  const Extent extent = ExtentOf(hand);
  RowReader reader(batching, extent, with_extras);
  MixedRows mixed;
  mixed.origins.reserve(extent.excerpts);
  for (const StepRow at : hand) {
    const Leg& leg = legs[at.leg];
    leg.window->ForEachExcerpt(at.row, [&](const StoredExcerpt& excerpt) {
      const RecordOrigin record = reader.Add(leg.window->tokens(), excerpt, mixed.origins.size());
      mixed.origins.push_back(OriginOf(leg, record));
    });
  }
  TF_ASSIGN_OR_RETURN(mixed.rows, std::move(reader).Finish());
  return mixed;
}

}  // namespace tokenfeed
