#include "core/mixture/balance.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <vector>

#include "core/packing/ordering.h"

namespace tokenfeed {
namespace {

using testing::ElementsAre;

TEST(Balance, DealsEachRowOnce) {
  std::mt19937 random(1);
  for (size_t rows = 1; rows < 40; ++rows) {
    std::vector<uint64_t> costs(rows);
    for (uint64_t& cost : costs) cost = random() % 50;
    EXPECT_TRUE(std::ranges::is_permutation(Balance(costs, 1 + rows % 6), InputOrder(rows)));
  }
}

// Ranks on old and new replicas must deal alike, so do not change these.
TEST(Balance, FindsWhatDealingTheCostliestFirstMisses) {
  EXPECT_THAT(Balance(std::vector<uint64_t>{9, 8, 7, 6, 5, 1}, 3), ElementsAre(2, 3, 4, 0, 1, 5));
  EXPECT_THAT(Balance(std::vector<uint64_t>{4, 4, 4, 4, 9}, 2), ElementsAre(1, 3, 0, 2, 4));
}

}  // namespace
}  // namespace tokenfeed
