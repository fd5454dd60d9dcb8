#pragma once

#include <cstdint>
#include <span>

#include "core/packing/row_plan.h"

namespace tokenfeed {

// Longest first, each into the fullest row that has room, and of equally full rows the earliest.
// The lengths are as for PlanRows.
RowPlan BestFit(std::span<const uint32_t> lengths, const RowLimits& limits);

}  // namespace tokenfeed
