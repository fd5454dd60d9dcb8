#pragma once

#include <cstdint>
#include <span>

#include "core/packing/row_plan.h"

namespace tokenfeed {

// In `order`, a permutation of the indices, each into the first row that has room. The lengths are
// as for PlanRows.
RowPlan FirstFit(std::span<const uint32_t> lengths, std::span<const uint32_t> order,
                 const RowLimits& limits);

}  // namespace tokenfeed
