#include "core/tokenizer/pre_tokenizers/scalar_splitters.h"

#include "tests/core/tokenizer/pre_tokenizers/words.h"

namespace tokenfeed {
namespace {

using enum SplitBehavior;

std::string SplitAtDashes(SplitBehavior behavior, bool invert = false) {
  return WordsOf(*Must(MakePatternSplitter({{"-"}, behavior, invert})), "-a--b-");
}

TEST(PatternSplitterTest, Behaviors) {
  EXPECT_EQ(SplitAtDashes(kRemoved), "a|b");
  EXPECT_EQ(SplitAtDashes(kIsolated), "-|a|-|-|b|-");
  EXPECT_EQ(SplitAtDashes(kMergedWithPrevious), "-|a-|-|b-");
  EXPECT_EQ(SplitAtDashes(kMergedWithNext), "-a|-|-b|-");
  EXPECT_EQ(SplitAtDashes(kContiguous), "-|a|--|b|-");
  EXPECT_EQ(SplitAtDashes(kRemoved, true), "-|-|-|-");
}

TEST(PatternSplitterTest, AnEmptyMatchCuts) {
  EXPECT_EQ(WordsOf(*Must(MakePatternSplitter({{"(?=b)", true}})), "abab"), "a|ba|b");
}

TEST(FixedLengthSplitterTest, CountsCharacters) {
  EXPECT_EQ(WordsOf(*Must(MakeFixedLengthSplitter(2)), "aé語bc"), "aé|語b|c");
  EXPECT_THAT(MakeFixedLengthSplitter(0), IsInvalid("length"));
}

TEST(ScriptSplitterTest, SpacesStayWithTheScriptBefore) {
  EXPECT_EQ(WordsOf(*MakeScriptSplitter(), " ab 語かな。"), "ab |語かな|。");
  EXPECT_EQ(WordsOf(*MakeScriptSplitter(), "  "), "");
}

}  // namespace
}  // namespace tokenfeed
