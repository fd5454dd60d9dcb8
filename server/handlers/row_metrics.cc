#include "server/handlers/row_metrics.h"

namespace tokenfeed::server {

void CountWindows(const WindowPlan& plan, const Collator& collator,
                  const TokenizerMetrics& metrics) {
  metrics.overflow_windows.Add(plan.extent.rows - plan.inputs.size());
  if (collator.options().truncation.return_overflowing) return;
  uint64_t tokens = 0;
  for (const EncodedInput& input : plan.inputs) tokens += input.length();
  metrics.truncated_tokens.Add(tokens - plan.extent.tokens);
}

void CountWindows(std::span<const Excerpt> windows, const Collator& collator,
                  const TokenizerMetrics& metrics) {
  uint64_t overflow = 0;
  uint64_t cut_off = 0;
  for (const Excerpt& window : windows) {
    overflow += window.place > 0 ? 1 : 0;
    cut_off += window.input_length - window.length();
  }
  metrics.overflow_windows.Add(overflow);
  if (!collator.options().truncation.return_overflowing) metrics.truncated_tokens.Add(cut_off);
}

void CountPadding(const Extent& extent, const Collator& collator, const TokenizerMetrics& metrics) {
  metrics.collated.Add(collator.Positions(extent), extent.tokens);
}

void CountPadding(const Extent& extent, const Packer& packer, const TokenizerMetrics& metrics) {
  const uint64_t separators = packer.options().separator_id ? extent.excerpts - extent.rows : 0;
  metrics.packed.Add(packer.Positions(extent), extent.tokens + separators);
}

}  // namespace tokenfeed::server
