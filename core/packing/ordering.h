// Orders to take sequences in. Each is the same on every machine and with every standard library.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/buffer.h"

namespace tokenfeed {

// The SplitMix64 generator of Steele, Lea and Flood.
uint64_t NextRandom(uint64_t& state);

// 0, 1, ... up to `count`.
Buffer<uint32_t> InputOrder(size_t count);

// A permutation of InputOrder(count). Users' seeds depend on it, so it must never change.
Buffer<uint32_t> ShuffledOrder(size_t count, uint64_t seed);

struct LengthCount {
  uint32_t length = 0;
  uint32_t count = 0;
};

struct LengthOrder {
  Buffer<uint32_t> indices;            // Shortest first, and equal lengths in input order.
  std::vector<LengthCount> histogram;  // The lengths that occur, shortest first.
};

// Takes linear time unless there are fewer lengths than the greatest of them.
LengthOrder OrderByLength(std::span<const uint32_t> lengths);

}  // namespace tokenfeed
