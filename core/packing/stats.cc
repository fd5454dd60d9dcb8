#include "core/packing/stats.h"

#include <algorithm>

#include "core/collation/extent.h"

namespace tokenfeed {

void PackingTally::AddInput(const Verdict& verdict) {
  ++totals_.inputs;
  totals_.dropped_tokens += verdict.length - verdict.kept;
  if (verdict.kept == 0) ++totals_.skipped_inputs;
}

void PackingTally::AddSequence(uint32_t length) {
  ++sequences_;
  totals_.packed_tokens += length;
  if (2 * uint64_t{length} + limits_.gap > limits_.capacity) ++large_sequences_;
}

PackingStats PackingTally::stats() const {
  PackingStats stats = totals_;
  if (stats.rows == 0) return stats;
  // With a gap after every sequence, a row is one gap longer.
  const uint64_t spaced = stats.packed_tokens + sequences_ * limits_.gap;
  stats.efficiency = static_cast<float>(static_cast<double>(spaced - stats.rows * limits_.gap) /
                                        (static_cast<double>(stats.rows) * limits_.capacity));
  stats.rows_lower_bound =
      std::max({DivideRoundingUp(spaced, uint64_t{limits_.capacity} + limits_.gap),
                DivideRoundingUp(sequences_, limits_.max_sequences), large_sequences_});
  return stats;
}

}  // namespace tokenfeed
