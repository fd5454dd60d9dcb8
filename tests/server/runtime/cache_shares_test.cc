#include "server/runtime/cache_shares.h"

#include <gmock/gmock.h>

#include <numeric>

namespace tokenfeed::server {
namespace {

constexpr CacheBudget kCacheBudget = {.total = 256, .least = 1, .most = 64};

TEST(ShareCaches, AFewTokenizersHaveTheMostWhateverTheirUse) {
  EXPECT_THAT(ShareCaches(kCacheBudget, std::vector<CacheUse>(4)), testing::Each(64));
}

TEST(ShareCaches, OfManyTheBusyGetTheBudgetAndKeepItWhileUseWavers) {
  std::vector<CacheUse> uses(50);
  for (size_t i = 0; i < 5; ++i) uses[i].words = 1000.0 * static_cast<double>(i + 1);
  const std::vector<uint64_t> shares = ShareCaches(kCacheBudget, uses);
  EXPECT_LE(std::reduce(shares.begin(), shares.end()), kCacheBudget.total);
  EXPECT_TRUE(std::is_sorted(shares.begin(), shares.begin() + 5));
  EXPECT_EQ(shares[4], 64);
  EXPECT_EQ(shares[5], 1);

  for (size_t i = 0; i < uses.size(); ++i) uses[i].bytes = shares[i];
  std::swap(uses[3].words, uses[4].words);
  EXPECT_EQ(ShareCaches(kCacheBudget, uses), shares);

  uses[49].words = 1e6;
  EXPECT_EQ(ShareCaches(kCacheBudget, uses)[49], 64);
}

}  // namespace
}  // namespace tokenfeed::server
