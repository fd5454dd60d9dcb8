#include "core/tokenizer/pre_tokenizers/class_splitter.h"

#include <array>
#include <random>

#include "core/tokenizer/pre_tokenizers/scalar_splitters.h"
#include "tests/core/tokenizer/pre_tokenizers/words.h"
#include "tests/support/random_text.h"
#include "tests/support/vector_targets.h"

namespace tokenfeed {
namespace {

using enum SplitBehavior;

CutRule At(char32_t delimiter, SplitBehavior behavior) {
  return CutRule({{delimiter, delimiter}}, behavior);
}

TEST(ClassSplitterTest, EachBehaviorAgreesWithThePatternSplitter) {
  constexpr std::array<std::string_view, 4> kFragments = {"a", "é", "。", "🙂"};
  std::mt19937 random(1);
  for (const auto behavior :
       {kRemoved, kIsolated, kMergedWithPrevious, kMergedWithNext, kContiguous}) {
    const ClassSplitter splitter(At(U'。', behavior));
    const auto oracle = Must(MakePatternSplitter({{"。"}, behavior}));
    ForEachVectorTarget([&] {
      for (int round = 0; round < 100; ++round) {
        const std::string text = RandomText(random, kFragments, 70);
        ASSERT_EQ(WordsOf(splitter, text), WordsOf(*oracle, text));
        ASSERT_EQ(ScalarWordsOf(splitter, text), WordsOf(*oracle, text));
      }
    });
  }
}

TEST(ClassSplitterTest, DelimitersMayOverlapTouchAndReachBothEndsOfUnicode) {
  const ClassSplitter splitter(CutRule(
      {{'c', 'd'}, {U'🙂', unicode::kLastCode}, {'b', 'f'}, {'g', 'g'}, {0, '0'}}, kRemoved));
  EXPECT_EQ(WordsOf(splitter, "0abcdefgh\U0010FFFF1\1é"), "a|h|1|é");
}

TEST(ClassSplitterTest, FusesTwoRulesUnlessBothHaveRuns) {
  const ClassSplitter both(*At(' ', kRemoved).Then(At('-', kContiguous)));
  EXPECT_EQ(WordsOf(both, " one--two - -three "), "one|--|two|-|-|three");
  EXPECT_FALSE(At(' ', kContiguous).Then(At('-', kContiguous)));
}

TEST(ClassSplitterTest, KnowsWhatItDoesAtASeam) {
  EXPECT_EQ(ClassSplitter(At(' ', kMergedWithNext)).at_seam(), AtSeam::kSplits);
  EXPECT_EQ(ClassSplitter(At('1', kIsolated)).at_seam(), AtSeam::kJoins);
  EXPECT_EQ(ClassSplitter(At(' ', kMergedWithPrevious)).at_seam(), AtSeam::kUnknown);
  EXPECT_EQ(ClassSplitter(At('e', kRemoved)).at_seam(), AtSeam::kUnknown);
}

}  // namespace
}  // namespace tokenfeed
