// Describes a packing as its distinct kinds of row and how often each occurs, so that its size need
// not grow with the number of sequences.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"

#include "core/packing/best_fit.h"
#include "core/packing/ordering.h"
#include "core/packing/row_plan.h"

namespace tokenfeed {

// Rows that hold the same lengths.
struct RowPattern {
  absl::InlinedVector<LengthCount, 4> contents;  // Of each row, longest first.
  uint32_t rows = 0;

  // Puts `count` more sequences into each row.
  void Add(uint32_t length, uint32_t count = 1);
  // Takes one that is there out of each row.
  void Remove(uint32_t length);

  // The sequences in each row.
  uint32_t Sequences() const;
  // The positions of each row that hold neither a sequence nor a gap between two.
  uint32_t Slack(const RowLimits& limits) const;
};

using Patterns = std::vector<RowPattern>;

uint32_t CountRows(const Patterns& patterns);

// Adds the rows of `layout` to `patterns`.
void AppendPatterns(const BestFitLayout& layout, Patterns& patterns);

// Where `length`, which occurs, is in a histogram.
size_t IndexOfLength(std::span<const LengthCount> histogram, uint32_t length);

// Gives sequences of equal length to the rows in input order. The patterns hold just the lengths of
// `order`.
RowPlan Deal(const LengthOrder& order, const Patterns& patterns);

}  // namespace tokenfeed
