#pragma once

#include <cstdint>
#include <functional>

#include "absl/container/btree_map.h"

#include "core/packing/densest/budget.h"
#include "core/packing/densest/pattern.h"

namespace tokenfeed {

// Sequences that are in no row, by length. The budget, which must outlive it, pays for its work.
class LengthPool {
 public:
  explicit LengthPool(WorkBudget& budget) : budget_(budget) {}

  bool empty() const { return counts_.empty(); }
  // The pool is not empty.
  LengthCount Shortest() const { return {counts_.rbegin()->first, counts_.rbegin()->second}; }
  // The longest length in the pool that is at most `length`, with its count; zeros if there is
  // none.
  LengthCount LongestUpTo(uint32_t length) const;

  void Add(uint32_t length, uint32_t count);
  // The pool must hold at least `count` sequences of this length.
  void Remove(uint32_t length, uint32_t count);
  // Empties the pool into new rows, by best fit.
  void PackInto(Patterns& patterns, const RowLimits& limits);

 private:
  WorkBudget& budget_;
  absl::btree_map<uint32_t, uint32_t, std::greater<>> counts_;
};

}  // namespace tokenfeed
