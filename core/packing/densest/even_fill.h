#pragma once

#include <cstdint>
#include <span>

#include "core/packing/densest/budget.h"
#include "core/packing/densest/pattern.h"

namespace tokenfeed {

// Fills one row after another with the longest sequences that leave room for its share of the
// sequences, were there `rows` in all. Under a limit on sequences, best fit instead leaves the
// short ones for last, in rows that stay mostly empty. What the budget does not reach goes by best
// fit.
Patterns FillEvenly(std::span<const LengthCount> histogram, const RowLimits& limits, uint32_t rows,
                    WorkBudget& budget);

}  // namespace tokenfeed
