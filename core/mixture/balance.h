#pragma once

#include <cstdint>
#include <span>

#include "core/base/buffer.h"

namespace tokenfeed {

// An order for rows with these costs in which each `hand` consecutive ones, or fewer at the end,
// cost about as much as any others. Within a hand, rows keep their order. Ranks on any replicas
// must agree on it, so it must never change.
Buffer<uint32_t> Balance(std::span<const uint64_t> costs, uint32_t hand);

}  // namespace tokenfeed
