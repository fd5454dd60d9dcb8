#pragma once

#include <cstdint>
#include <span>

#include "core/packing/row_plan.h"

namespace tokenfeed {

enum class PackingStrategy {
  kDensest,        // Never more rows than kBestFit.
  kBestFit,        // Longest first, each into the fullest row that has room.
  kFirstFit,       // In input order, each into the first row that has room.
  kSimilarLength,  // Shortest first, never returning to an earlier row.
  kRandom,         // First fit after a seeded shuffle.
  kSequential,     // In input order, never returning to an earlier row.
  kConcatenate,    // As kSequential, of sequences that a SequenceCutter ended at the rows' edges.
};

// Puts each sequence into one row. There are fewer than 2^32 lengths, each from 1 to the capacity.
// Time is at most n log n and memory linear, whatever the capacity, apart from the bounded search
// of kDensest. The plan is the same on every machine.
RowPlan PlanRows(std::span<const uint32_t> lengths, const RowLimits& limits,
                 PackingStrategy strategy, uint64_t seed = 0);

}  // namespace tokenfeed
