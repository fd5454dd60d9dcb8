#include "core/tokenizer/vocabulary.h"

#include "tests/support/status.h"

namespace tokenfeed {
namespace {

TEST(VocabularyTest, LooksUpEitherWayAcrossGaps) {
  Vocabulary vocabulary;
  for (TokenId id = 0; id < 2000; id += 2) ASSERT_OK(vocabulary.Add(std::to_string(id), id));
  EXPECT_EQ(vocabulary.size(), 1000);
  EXPECT_EQ(vocabulary.id_limit(), 1999);
  for (TokenId id = 0; id < 2010; ++id) {
    const bool known = id % 2 == 0 && id < 2000;
    EXPECT_EQ(vocabulary.Find(std::to_string(id)), known ? std::optional(id) : std::nullopt);
    EXPECT_EQ(vocabulary.TextOf(id).value_or(""), known ? std::to_string(id) : "");
  }
}

TEST(VocabularyTest, ARepeatedTextFindsItsLaterId) {
  Vocabulary vocabulary;
  ASSERT_OK(vocabulary.Add("a", 0));
  ASSERT_OK(vocabulary.Add("a", 1));
  EXPECT_EQ(vocabulary.Find("a"), 1);
  EXPECT_EQ(vocabulary.TextOf(0), "a");
  EXPECT_THAT(vocabulary.Add("b", kIdLimit), IsInvalid("ids must lie below"));
}

}  // namespace
}  // namespace tokenfeed
