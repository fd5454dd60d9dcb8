#include "core/tokenizer/models/merge_table.h"

#include <map>
#include <random>

#include "gtest/gtest.h"

namespace tokenfeed {
namespace {

TEST(MergeTableTest, FindsTheLastMergeOfEachPairAndNoOther) {
  std::mt19937 random(1);
  for (const uint32_t count : {0, 1, 5, 6000}) {
    std::vector<model_spec::Merge> merges;
    std::map<std::pair<TokenId, TokenId>, uint32_t> ranks;
    for (uint32_t rank = 0; rank < count; ++rank) {
      const TokenId left = random() % 100;
      const TokenId right = kIdLimit - 1 - random() % 100;
      merges.push_back({left, right, kIdLimit - 1 - rank, rank});
      ranks[{left, right}] = rank;
    }
    const MergeTable table(merges);
    for (TokenId left = 0; left < 100; ++left) {
      for (TokenId right = kIdLimit - 100; right < kIdLimit; ++right) {
        const MergeTable::Result found = table.Find(left, right);
        const auto wanted = ranks.find({left, right});
        ASSERT_EQ(found.rank, wanted == ranks.end() ? MergeTable::kNoRank : wanted->second);
        ASSERT_TRUE(wanted == ranks.end() || found.id == merges[found.rank].result);
      }
    }
  }
}

}  // namespace
}  // namespace tokenfeed
