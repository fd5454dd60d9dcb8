#pragma once

#include <cstdint>

#include "core/packing/densest/budget.h"
#include "core/packing/densest/pattern.h"
#include "core/packing/row_plan.h"

namespace tokenfeed {

// A local search. Each round empties some rows into a pool, lets every other row trade with the
// pool so as to get fuller, and packs what is left of the pool by best fit.
//
// It ends at `least_rows`, when the budget is spent, or when it stops gaining, and leaves
// `patterns` with the same sequences in no more rows.
void ImproveByExchange(Patterns& patterns, const RowLimits& limits, uint32_t least_rows,
                       WorkBudget& budget);

}  // namespace tokenfeed
