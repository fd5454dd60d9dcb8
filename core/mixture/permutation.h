#pragma once

#include <cstdint>

namespace tokenfeed {

// The element at `index` in a shuffle of the numbers below `count`, found without the others.
// Users' saved checkpoints depend on it, so it must never change.
uint64_t Permute(uint64_t index, uint64_t count, uint64_t seed);

}  // namespace tokenfeed
