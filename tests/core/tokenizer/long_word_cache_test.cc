#include "core/tokenizer/long_word_cache.h"

#include <gmock/gmock.h>

#include <atomic>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace tokenfeed {
namespace {

std::vector<Piece> PiecesIn(const LongWordCache& cache, std::string_view word, uint64_t hash) {
  Buffer<Piece> pieces;
  cache.Find(word, hash, pieces);
  return {pieces.begin(), pieces.end()};
}

TEST(LongWordCacheTest, TellsApartWordsOfOneHashThatDifferInAnyByte) {
  constexpr uint64_t kHash = 7;
  LongWordCache cache(1 << 20);
  for (uint32_t size = 1; size <= LongWordCache::kMaxBytes; size += size < 20 ? 1 : 47) {
    const std::string word(size, 'a');
    const std::vector<Piece> pieces = {{kIdLimit, {0, size}}, {size, {size - 1, size}}};
    cache.Insert(word, kHash, pieces);
    EXPECT_EQ(PiecesIn(cache, word, kHash), pieces);
    EXPECT_THAT(PiecesIn(cache, word + "a", kHash), testing::IsEmpty());
    for (size_t at = 0; at < size; ++at) {
      EXPECT_THAT(PiecesIn(cache, std::string(word).replace(at, 1, "b"), kHash),
                  testing::IsEmpty());
    }
  }
}

TEST(LongWordCacheTest, ReadersGetWholeRecordsWhileTheLogStartsOver) {
  LongWordCache cache(0);
  std::atomic<int> hits = 0;
  std::vector<std::jthread> threads(4);
  for (int seed = 0; seed < 4; ++seed) {
    threads[seed] = std::jthread([&, seed] {
      std::mt19937 random(seed);
      for (int i = 0; i < 5000; ++i) {
        const TokenId number = random() % 8;
        const std::string word = std::to_string(number);
        const uint64_t hash = LongWordCache::HashOf(word);
        const std::vector<Piece> wanted(150 + number, {number, {0, 1}});
        const std::vector<Piece> found = PiecesIn(cache, word, hash);
        if (found.empty()) {
          cache.Insert(word, hash, wanted);
        } else {
          ASSERT_TRUE(found == wanted);
          ++hits;
        }
      }
    });
  }
  threads.clear();
  EXPECT_GT(hits, 100);
}

}  // namespace
}  // namespace tokenfeed
