#pragma once

#include <cstdint>

#include "core/packing/ordering.h"

namespace tokenfeed {

// Hashes an ordered pair of numbers. Users' saved checkpoints depend on it, so it must never
// change.
inline uint64_t Combine(uint64_t first, uint64_t second) {
  uint64_t state = NextRandom(first) + second;
  return NextRandom(state);
}

}  // namespace tokenfeed
