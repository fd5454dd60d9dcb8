#pragma once

#include "core/feed/row_counts.h"
#include "server/runtime/metrics.h"

namespace tokenfeed::server {

// Adds one batch's positions, padding, overflow windows and truncated tokens to the metrics.
inline void Count(const RowCounts& counts, const TokenizerMetrics& metrics) {
  metrics.overflow_windows.Add(counts.overflow_windows);
  metrics.truncated_tokens.Add(counts.truncated_tokens);
  (counts.packed ? metrics.packed : metrics.collated).Add(counts.positions, counts.filled);
}

}  // namespace tokenfeed::server
