#include "core/packing/sequence_cutter.h"

#include <algorithm>

#include "core/collation/extent.h"

namespace tokenfeed {

SequenceCutter::SequenceCutter(const PackingOptions& options)
    : limits_(options.limits()),
      concatenate_(options.strategy == PackingStrategy::kConcatenate),
      row_(limits_) {}

void SequenceCutter::Count(uint32_t length, uint32_t kept) {
  ++totals_.inputs;
  totals_.dropped_tokens += length - kept;
  if (kept == 0) ++totals_.skipped_inputs;
}

std::optional<Span> SequenceCutter::Next() {
  if (rest_.empty()) return std::nullopt;
  if (row_.room() == 0) row_.Clear();
  const uint32_t length = std::min(rest_.size(), row_.room());
  if (concatenate_) row_.Add(length);
  ++sequences_;
  totals_.packed_tokens += length;
  if (2 * uint64_t{length} + limits_.gap > limits_.capacity) ++large_sequences_;
  rest_.start += length;
  return Span{rest_.start - length, rest_.start};
}

void SequenceCutter::EndRows(uint64_t count) {
  totals_.rows += count;
  row_.Clear();
}

PackingStats SequenceCutter::stats() const {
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
