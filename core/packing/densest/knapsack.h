#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/packing/densest/budget.h"
#include "core/packing/ordering.h"
#include "core/packing/row_plan.h"

namespace tokenfeed {

// Finds the row that is worth most when each length has a price and may be used any number of
// times. Time and memory grow with the capacity. The histogram must outlive it.
class Knapsack {
 public:
  Knapsack(std::span<const LengthCount> histogram, const RowLimits& limits);

  // The values that it keeps at most, each of which it may update once for each length.
  static uint64_t TableSize(std::span<const LengthCount> histogram, const RowLimits& limits);

  // The row's sequences, as indices into the histogram, which `prices` runs parallel to.
  std::vector<uint32_t> BestRow(std::span<const double> prices, WorkBudget& budget);

 private:
  std::vector<uint32_t> BestOfAnyNumber(std::span<const double> prices, WorkBudget& budget);
  std::vector<uint32_t> BestOfLimitedNumber(std::span<const double> prices, WorkBudget& budget);
  // Reads a row out of the table, whose layers lie `layer_size` apart, from `layer` downwards.
  std::vector<uint32_t> Trace(std::span<const double> prices, size_t layer, size_t layer_size,
                              WorkBudget& budget) const;

  std::vector<size_t> pitches_;
  size_t width_;  // One more than the pitch of a whole row.
  uint32_t max_sequences_;
  std::vector<uint32_t> useful_;  // The lengths that shorter ones cannot stand in for.
  std::vector<double> worth_;     // The most that fits each number of positions.
};

}  // namespace tokenfeed
