#pragma once

#include <cstdint>
#include <span>

#include "core/packing/densest/budget.h"
#include "core/packing/densest/pattern.h"

namespace tokenfeed {

// A strategy for when max_sequences is the limit that binds. It aims at `rows` rows with equally
// many sequences, and fills one row after another with the longest sequences that still leave room
// for that many. Best fit would instead leave the short sequences for last, in rows that reach the
// limit while mostly empty. If the budget runs out, the rest is packed by best fit.
Patterns FillEvenly(std::span<const LengthCount> histogram, const RowLimits& limits, uint32_t rows,
                    WorkBudget& budget);

}  // namespace tokenfeed
