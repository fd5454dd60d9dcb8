#pragma once

#include <cstdint>
#include <span>

#include "core/packing/row_plan.h"

namespace tokenfeed {

// The plan of BestFit, unless a bounded search finds one with fewer rows. Sequences of equal length
// go to the rows in input order. The lengths are as for PlanRows.
//
// Saved epochs depend on the plans, so no step or constant in this folder may change its effect.
RowPlan Densest(std::span<const uint32_t> lengths, const RowLimits& limits);

}  // namespace tokenfeed
