// The relaxation of Gilmore and Gomory, in which a pattern may fill a fraction of a row.

#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/packing/densest/budget.h"
#include "core/packing/densest/pattern.h"

namespace tokenfeed {

struct RoundedProgram {
  // Holds every sequence: the program's whole rows, and the rest by best fit.
  Patterns patterns;
  // No packing has fewer, but for rounding errors.
  uint32_t least_rows = 0;
};

// Solves the program as far as the budget goes. Returns nothing, at no cost, if it is too large to
// come near its optimum within the budget. The histogram is not empty.
std::optional<RoundedProgram> SolveLinearProgram(std::span<const LengthCount> histogram,
                                                 const RowLimits& limits, WorkBudget& budget);

}  // namespace tokenfeed
