#pragma once

#include <cstdint>
#include <span>

#include "core/base/buffer.h"

namespace tokenfeed {

// Deals rows with these costs to ranks, `hand` rows to each, so that the ranks' total costs are
// about equal. Returns the rows' indices: the first `hand` are for rank 0, and so on, and the last
// rank may get fewer. Each rank's indices ascend. Ranks that are served by different replicas must
// agree on the result, so it must never change.
Buffer<uint32_t> Balance(std::span<const uint64_t> costs, uint32_t hand);

}  // namespace tokenfeed
