#pragma once

#include "core/feed/row_counts.h"
#include "server/runtime/metrics.h"

namespace tokenfeed::server {

// Counts what became of tokens as a batch was laid out.
inline void Count(const RowCounts& counts, const TokenizerMetrics& metrics) {
  metrics.overflow_windows.Add(counts.overflow_windows);
  metrics.truncated_tokens.Add(counts.truncated_tokens);
  (counts.packed ? metrics.packed : metrics.collated).Add(counts.positions, counts.filled);
}

}  // namespace tokenfeed::server
