#include "core/cache/hash64.h"

#include <xxhash.h>

#include "core/base/pacing.h"

namespace tokenfeed {

uint64_t Hash64(std::span<const std::byte> bytes, uint64_t seed) {
  ForEachPart<size_t{1} << 22>(bytes.size(), [&](size_t first, size_t end) {
    seed = XXH3_64bits(&bytes[first], end - first) ^ (seed * 0x9E3779B97F4A7C15);
  });
  return seed;
}

}  // namespace tokenfeed
