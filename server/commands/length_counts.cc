#include "server/commands/length_counts.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "absl/strings/str_format.h"

#include "core/collation/extent.h"

namespace tokenfeed::commands {

void LengthCounts::Add(uint32_t length) {
  ++counts_[length];
  ++inputs_;
  tokens_ += length;
}

uint32_t LengthCounts::At(uint64_t index) const {
  auto at = counts_.begin();
  while (index >= at->second) index -= (at++)->second;
  return at->first;
}

uint64_t LengthCounts::Between(uint64_t least, uint64_t most) const {
  uint64_t count = 0;
  for (auto at = counts_.lower_bound(least); at != counts_.end() && at->first <= most; ++at)
    count += at->second;
  return count;
}

// Bins of equal width hold at least 95% of the inputs, and a last one the long tail.
Table LengthCounts::Histogram(uint32_t max_length) const {
  using enum Align;
  constexpr uint64_t kMostBins = 16;
  constexpr size_t kBarWidth = 40;
  const uint64_t shortest = counts_.begin()->first;
  const uint64_t longest = counts_.rbegin()->first;
  const uint64_t bulk = At(inputs_ * 19 / 20);
  const uint64_t step = std::bit_ceil(DivideRoundingUp(bulk - shortest + 1, kMostBins));

  struct Bin {
    uint64_t least, most, count;
  };
  std::vector<Bin> bins;
  uint64_t tallest = 0;
  for (uint64_t least = shortest; least <= longest; least = bins.back().most + 1) {
    const uint64_t most = least > bulk ? longest : DivideRoundingUp(least, step) * step;
    const uint64_t count = Between(least, most);
    bins.push_back({least, most, count});
    tallest = std::max(tallest, count);
  }

  Table table{.columns = {kRight, kRight, kRight, kLeft},
              .rows = {{{"length", Style::kDim}, {"inputs", Style::kDim}, {"share", Style::kDim}}}};
  for (const auto& [least, most, count] : bins) {
    table.rows.push_back({{Grouped(least) + (most > least ? "–" + Grouped(most) : "")},
                          {Grouped(count)},
                          {absl::StrFormat("%.1f%%", 100 * Ratio(count, inputs_))},
                          {Bar(Ratio(count, tallest), kBarWidth),
                           least > max_length ? Style::kYellow : Style::kCyan}});
  }
  return table;
}

}  // namespace tokenfeed::commands
