#include "core/packing/densest/lower_bound.h"

#include <algorithm>

namespace tokenfeed {

// For each length, only the sequences at least that long are considered. One that leaves no room
// for any of them takes a whole row. The others need rows for their tokens (the bound L2 of
// Martello and Toth), and for their number, as a row holds only so many.
uint32_t LeastRows(std::span<const LengthCount> histogram, const RowLimits& limits) {
  const uint64_t row = limits.Pitch(limits.capacity);
  uint64_t alone = 0;
  uint64_t sequences = 0;
  uint64_t positions = 0;
  const auto forget = [&](LengthCount group) {
    sequences -= group.count;
    positions -= limits.Pitch(group.length) * group.count;
  };
  for (const auto [length, count] : histogram) {
    sequences += count;
    positions += limits.Pitch(length) * count;
  }

  uint64_t least = 0;
  while (!histogram.empty()) {
    const uint64_t shortest = limits.Pitch(histogram.front().length);
    if (limits.Pitch(histogram.back().length) + shortest > row) {
      alone += histogram.back().count;
      forget(histogram.back());
      histogram = histogram.first(histogram.size() - 1);
    } else {
      const uint64_t per_row = std::min<uint64_t>(row / shortest, limits.max_sequences);
      least = std::max({least, alone + (positions + row - 1) / row,
                        alone + (sequences + per_row - 1) / per_row});
      forget(histogram.front());
      histogram = histogram.subspan(1);
    }
  }
  return static_cast<uint32_t>(std::max(least, alone));
}

}  // namespace tokenfeed
