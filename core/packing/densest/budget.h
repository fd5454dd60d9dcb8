#pragma once

#include <algorithm>
#include <cstdint>

#include "core/base/work_context.h"

namespace tokenfeed {

// The work that a search may still do. It is counted and never timed, so that plans are the same on
// every machine. A unit is about a nanosecond on a recent core.
class WorkBudget {
 public:
  explicit WorkBudget(uint64_t units) : left_(units) {}

  uint64_t left() const { return left_; }
  bool exhausted() const { return left_ == 0; }
  // Also a checkpoint, as every step of a search comes here.
  void Spend(uint64_t units) {
    Checkpoint();
    left_ -= std::min(units, left_);
  }
  void Grant(uint64_t units) { left_ += units; }
  // Sets aside and returns `units`, which are at most left(), to be granted again later.
  uint64_t Withhold(uint64_t units) {
    left_ -= units;
    return units;
  }

 private:
  uint64_t left_;
};

}  // namespace tokenfeed
