#include "core/packing/densest/lower_bound.h"

#include <algorithm>
#include <random>
#include <vector>

#include "gmock/gmock.h"

#include "core/packing/strategy.h"

namespace tokenfeed {
namespace {

using Histogram = std::vector<LengthCount>;

// Some order of the sequences fills the fewest rows one after another.
size_t FewestRows(std::vector<uint32_t> lengths, const RowLimits& limits) {
  std::ranges::sort(lengths);
  size_t fewest = lengths.size();
  do {
    fewest = std::min(fewest, PlanRows(lengths, limits, PackingStrategy::kSequential).rows());
  } while (std::ranges::next_permutation(lengths).found);
  return fewest;
}

TEST(LeastRows, IsNeverAboveTheOptimum) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    const auto below = [&](uint32_t end) { return static_cast<uint32_t>(random() % end); };
    const RowLimits limits = {1 + below(20), below(2), 1 + below(6)};
    std::vector<uint32_t> lengths(below(7));
    for (uint32_t& length : lengths) length = 1 + below(limits.capacity);
    ASSERT_LE(LeastRows(OrderByLength(lengths).histogram, limits), FewestRows(lengths, limits))
        << "round " << round;
  }
}

TEST(LeastRows, SeesMoreThanTheTokens) {
  EXPECT_EQ(LeastRows(Histogram{{3, 6}, {8, 10}}, {10}), 12);
  EXPECT_EQ(LeastRows(Histogram{{1, 1}, {4, 10}}, {11}), 5);
  EXPECT_EQ(LeastRows(Histogram{{5, 10}}, {.capacity = 10, .gap = 1}), 10);
  EXPECT_EQ(LeastRows(Histogram{{1, 10}}, {.capacity = 10, .max_sequences = 3}), 4);
}

}  // namespace
}  // namespace tokenfeed
