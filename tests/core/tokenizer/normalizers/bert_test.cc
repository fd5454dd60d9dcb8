#include "core/tokenizer/normalizers/bert.h"

#include "tests/core/tokenizer/normalizers/normalized.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

using normalizer_spec::Bert;

TEST(BertNormalizerTest, LowersAndStripsAccents) {
  EXPECT_EQ(Normalize(Bert{}, "Héllo\tİΣ"), (Normalized{"hello iσ", {0, 1, 2, 3, 4, 5, 6, 7}}));
  EXPECT_EQ(Normalize(Bert{}, "한"), (Normalized{"\u1112\u1161\u11AB", {0, 0, 0}}));
}

TEST(BertNormalizerTest, DeletesControlsButNotUnassignedCharacters) {
  using namespace std::string_view_literals;
  EXPECT_EQ(Normalize(Bert{}, "a\0\v\u0085\uFFFD\uE000\u0378b"sv),
            (Normalized{"a\u0378b", {0, 6, 7}}));
}

TEST(BertNormalizerTest, PutsSpacesAroundMostIdeographs) {
  EXPECT_EQ(Normalize(Bert{}, "中\U00020000\U0002B820\uF900"),
            (Normalized{" 中  \U00020000 \U0002B820 \u8C48 ", {0, 0, 0, 1, 1, 1, 2, 3, 3, 3}}));
}

TEST(BertNormalizerTest, StepsCanBeTurnedOff) {
  EXPECT_EQ(Normalize(Bert{true, true, false, false}, "É\u00A0中").text, "É  中 ");
  EXPECT_EQ(Normalize(Bert{false, false, false, true}, "É\t中").text, "é\t中");
}

TEST(BertNormalizerTest, AMarkThatSurvivesIsReorderedAmongThoseThatDoNot) {
  EXPECT_EQ(Normalize(Bert{}, "a\u0301\x01\u1B44b"), (Normalized{"a\u1B44b", {0, 1, 4}}));
  EXPECT_EQ(Normalize(Bert{}, "\u1B44\U0001D15E\u0334"),
            (Normalized{"\u1B44\U0001D157\U0001D165", {0, 1, 2}}));
}

}  // namespace
}  // namespace tokenfeed
