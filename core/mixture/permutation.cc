#include "core/mixture/permutation.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/dataset/combine.h"

namespace tokenfeed {

// A Feistel network permutes all numbers of some even number of bits. A result that is not below
// `count` is sent through again. For a `count` above 16, that takes under four passes on average.
uint64_t Permute(uint64_t index, uint64_t count, uint64_t seed) {
  constexpr uint64_t kRounds = 8;
  constexpr uint64_t kLeastHalfBits = 3;  // Narrower halves mix badly.
  const uint64_t half_bits =
      std::max<uint64_t>((std::bit_width(count - 1) + 1) / 2, kLeastHalfBits);
  const uint64_t mask = (uint64_t{1} << half_bits) - 1;
  do {
    uint64_t high = index >> half_bits;
    uint64_t low = index & mask;
    for (uint64_t round = 0; round < kRounds; ++round) {
      high = std::exchange(low, high ^ (Combine(seed, low * kRounds + round) & mask));
    }
    index = high << half_bits | low;
  } while (index >= count);
  return index;
}

}  // namespace tokenfeed
