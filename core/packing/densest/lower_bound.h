#pragma once

#include <cstdint>
#include <span>

#include "core/packing/ordering.h"
#include "core/packing/row_plan.h"

namespace tokenfeed {

// A number of rows that no packing can go below. Takes time linear in the histogram's size.
uint32_t LeastRows(std::span<const LengthCount> histogram, const RowLimits& limits);

}  // namespace tokenfeed
