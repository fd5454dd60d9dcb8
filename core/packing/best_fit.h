#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/packing/ordering.h"
#include "core/packing/row_plan.h"

namespace tokenfeed {

// Longest first, each into the fullest row that has room, and of equally full rows the earliest.
// The lengths are as for PlanRows.
RowPlan BestFit(std::span<const uint32_t> lengths, const RowLimits& limits);

// Each of the `rows` rows from `first_row` on gets `per_row` sequences of `length` tokens, after
// the `slot` sequences that it holds already.
struct Placement {
  uint32_t first_row;
  uint32_t rows;
  uint32_t slot;
  uint32_t per_row;
  uint32_t length;
};

struct BestFitLayout {
  uint32_t rows = 0;
  std::vector<Placement> placements;  // Longest first.
};

// The two steps of BestFit. LayOutBestFit decides which lengths go in each row, working on the
// histogram rather than on each sequence. Deal then assigns the sequences to those places.
BestFitLayout LayOutBestFit(std::span<const LengthCount> histogram, const RowLimits& limits);
RowPlan Deal(const LengthOrder& order, const BestFitLayout& layout);

}  // namespace tokenfeed
