#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/pacing.h"
#include "core/collation/extent.h"

namespace tokenfeed {

// Groups `count` items of `positions(i)` positions into slices of work for an Executor. Slice s is
// the items from result[s] up to result[s + 1].
template <typename Positions>
std::vector<size_t> SliceByPositions(size_t count, Positions positions) {
  constexpr uint64_t kSlicePositions = 1 << 17;
  constexpr uint64_t kItemCost = 32;  // Even an empty item takes time.
  std::vector<size_t> edges = {0};
  uint64_t cost = 0;
  for (size_t i = 0; i < count; ++i) {
    CheckpointNear(i);
    cost = SaturatingAdd(cost + kItemCost, positions(i));
    if (cost >= kSlicePositions || i + 1 == count) {
      edges.push_back(i + 1);
      cost = 0;
    }
  }
  return edges;
}

}  // namespace tokenfeed
