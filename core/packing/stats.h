#pragma once

#include <cstdint>

namespace tokenfeed {

struct PackingStats {
  uint64_t inputs = 0;
  uint64_t rows = 0;
  uint64_t packed_tokens = 0;   // Inside sequence boundaries.
  uint64_t dropped_tokens = 0;  // Cut off or skipped.
  uint64_t skipped_inputs = 0;
  float efficiency = 0;           // The share of the rows' positions that is not padding.
  uint64_t rows_lower_bound = 0;  // No packing of these sequences has fewer rows.
};

}  // namespace tokenfeed
