#pragma once

#include <cstdint>

#include "core/packing/row_plan.h"
#include "core/packing/sequence_cutter.h"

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

// Adds up PackingStats as packing goes on.
class PackingTally {
 public:
  explicit PackingTally(const RowLimits& limits) : limits_(limits) {}

  void AddInput(const Verdict& verdict);
  void AddSequence(uint32_t length);
  void AddRows(uint64_t count) { totals_.rows += count; }

  // Holds once every sequence is in a row.
  PackingStats stats() const;

 private:
  RowLimits limits_;
  PackingStats totals_;
  uint64_t sequences_ = 0;
  uint64_t large_sequences_ = 0;  // Of which no two fit one row.
};

}  // namespace tokenfeed
