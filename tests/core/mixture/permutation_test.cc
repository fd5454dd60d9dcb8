#include "core/mixture/permutation.h"

#include <gtest/gtest.h>

#include <set>
#include <vector>

namespace tokenfeed {
namespace {

TEST(Permute, GivesEachNumberOnce) {
  for (const uint64_t count : {1, 2, 3, 63, 64, 65, 1000, 4097}) {
    std::set<uint64_t> seen;
    for (uint64_t i = 0; i < count; ++i) seen.insert(Permute(i, count, count));
    EXPECT_EQ(seen.size(), count);
    EXPECT_EQ(*seen.rbegin(), count - 1);
  }
}

TEST(Permute, PutsAnyPairFirstAsOftenAsAnother) {
  std::vector<int> pairs(25);
  for (uint64_t seed = 0; seed < 4000; ++seed)
    ++pairs[5 * Permute(0, 5, seed) + Permute(1, 5, seed)];
  for (size_t i = 0; i < pairs.size(); ++i) EXPECT_NEAR(pairs[i], i / 5 == i % 5 ? 0 : 200, 50);
}

}  // namespace
}  // namespace tokenfeed
