#include "core/feed/row_counts.h"

#include "core/base/pacing.h"

namespace tokenfeed {

namespace {

Extent ExtentOf(std::span<const Excerpt> excerpts, size_t rows) {
  Extent extent;
  PacedForEach(excerpts,
               [&](const Excerpt& excerpt) { extent += Extent::OfRow(excerpt.length()); });
  extent.rows = rows;
  return extent;
}

}  // namespace

RowCounts CountRows(const Collator& collator, std::span<const Excerpt> windows) {
  const Extent extent = ExtentOf(windows, windows.size());
  RowCounts counts{.positions = collator.Positions(extent), .filled = extent.tokens};
  const bool truncates = !collator.options().truncation.return_overflowing;
  PacedForEach(windows, [&](const Excerpt& window) {
    counts.overflow_windows += window.place > 0 ? 1 : 0;
    counts.truncated_tokens += truncates ? window.input_length - window.length() : 0;
  });
  return counts;
}

RowCounts CountRows(const Packer& packer, const Rows& rows) {
  const Extent extent = ExtentOf(rows.excerpts, rows.size());
  const uint64_t separators = packer.options().separator_id ? extent.excerpts - extent.rows : 0;
  return {
      .packed = true, .positions = packer.Positions(extent), .filled = extent.tokens + separators};
}

RowCounts CountWindows(const Collator& collator, const WindowPlan& plan) {
  RowCounts counts{.overflow_windows = plan.extent.rows - plan.inputs.size()};
  if (collator.options().truncation.return_overflowing) return counts;
  PacedForEach(plan.inputs,
               [&](const EncodedInput& input) { counts.truncated_tokens += input.length(); });
  counts.truncated_tokens -= plan.extent.tokens;
  return counts;
}

}  // namespace tokenfeed
