#include "core/tokenizer/short_word_cache.h"

#include <gmock/gmock.h>

#include <atomic>
#include <optional>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace tokenfeed {
namespace {

ShortWordCache::Key KeyOfNumber(TokenId number) {
  return ShortWordCache::KeyOf(std::to_string(1000 + number) + "/spaces/" + std::to_string(number));
}

// Each word has its number as all of its ids, so an entry that mixes two words shows.
std::vector<Piece> FourOf(TokenId number) { return std::vector<Piece>(4, {number, {0, 1}}); }

std::optional<std::vector<TokenId>> IdsIn(const ShortWordCache& cache, ShortWordCache::Key key) {
  ShortWordCache::Found found{};
  uint64_t epoch = 0;
  do {
    epoch = cache.epoch();
    found = ShortWordCache::Find(cache.index().BucketOf(key), key);
  } while (!cache.IsStillIn(epoch));
  if (found.missed != 0) return std::nullopt;
  std::vector<TokenId> ids(found.count);
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = found.lanes[i] & kIdLimit;
  return ids;
}

TEST(ShortWordCacheTest, AWordEvictsAnotherOnlyIfPromotedInTwoEpochs) {
  ShortWordCache cache(0);
  TokenId number = 0;
  while (cache.Insert(KeyOfNumber(number), FourOf(number))) ++number;
  const auto count_earlier = [&] {
    TokenId count = 0;
    for (TokenId i = 0; i < number; ++i) count += IdsIn(cache, KeyOfNumber(i)) ? 1 : 0;
    return count;
  };
  EXPECT_EQ(count_earlier(), number);

  for (int i = 0; i < 3; ++i) cache.Promote(KeyOfNumber(number), FourOf(number));
  EXPECT_EQ(count_earlier(), number - 1);
  EXPECT_EQ(IdsIn(cache, KeyOfNumber(number)), std::nullopt);

  cache.AdvanceTo(1);
  cache.Promote(KeyOfNumber(number), FourOf(number));
  EXPECT_EQ(IdsIn(cache, KeyOfNumber(number)), std::vector(4, number));
}

TEST(ShortWordCacheTest, InsertTellsTheTruthOfWordsThatStartAlike) {
  ShortWordCache cache(0);
  for (TokenId number = 0; number < 8; ++number) {
    const auto key = ShortWordCache::KeyOf("the same " + std::to_string(number));
    const bool is_there = cache.Insert(key, FourOf(number));
    EXPECT_EQ(IdsIn(cache, key), is_there ? std::optional(std::vector(4, number)) : std::nullopt);
  }
}

TEST(ShortWordCacheTest, ReadersGetWholeEntriesWhileOthersEvict) {
  ShortWordCache cache(0);
  std::atomic<int> hits = 0;
  std::vector<std::jthread> threads(4);
  for (int seed = 0; seed < 4; ++seed) {
    threads[seed] = std::jthread([&, seed] {
      std::mt19937 random(seed);
      for (int i = 0; i < 20'000; ++i) {
        const TokenId number = random() % 8;
        if (const auto ids = IdsIn(cache, KeyOfNumber(number))) {
          ASSERT_EQ(*ids, std::vector(4, number));
          ++hits;
        } else {
          cache.Promote(KeyOfNumber(number), FourOf(number));
          cache.AdvanceTo(cache.epoch() + 1);
        }
      }
    });
  }
  threads.clear();
  EXPECT_GT(hits, 10'000);
}

}  // namespace
}  // namespace tokenfeed
