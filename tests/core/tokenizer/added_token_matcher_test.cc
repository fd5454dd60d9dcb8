#include "core/tokenizer/added_token_matcher.h"

#include "tests/core/tokenizer/specs.h"

namespace tokenfeed {
namespace {

using ::testing::ElementsAre;

// Text between added tokens comes out as "?".
std::shared_ptr<const Tokenizer> With(std::vector<AddedToken> tokens) {
  return Compile({.added_tokens = std::move(tokens),
                  .normalizers = {normalizer_spec::Lowercase{}},
                  .vocabulary = VocabularyOf({"?"}),
                  .model = model_spec::WordLevel{"?"}});
}

TEST(AddedTokenMatcherTest, TheLeftmostAndThenTheLongestWins) {
  EXPECT_THAT(Tokens(*With({{"a"}, {"ab"}, {"bcd"}}), "abcda"),
              ElementsAre("ab@0-2", "?@2-4", "a@4-5"));
}

TEST(AddedTokenMatcherTest, MatchesAcrossABlocksEdge) {
  EXPECT_THAT(Tokens(*With({{"<s>"}}), std::string(63, 'x') + "<s>"),
              ElementsAre("?@0-63", "<s>@63-66"));
}

TEST(AddedTokenMatcherTest, NormalizedTokensAreSoughtAfterTheOthers) {
  const auto tokenizer = With({{.content = "AB", .normalized = true}, {"Bc"}});
  EXPECT_THAT(Tokens(*tokenizer, "aBABc"), ElementsAre("ab@0-2", "?@2-3", "Bc@3-5"));
}

TEST(AddedTokenMatcherTest, AFailedSingleWordHidesShorterTokens) {
  const auto tokenizer = With({{.content = "ab", .single_word = true}, {"a"}});
  EXPECT_THAT(Tokens(*tokenizer, "abé ab"), ElementsAre("?@0-4", "ab@4-6"));
}

TEST(AddedTokenMatcherTest, StrippedWhitespaceJoinsTheToken) {
  const auto tokenizer = With({{.content = "L", .lstrip = true}, {.content = "R", .rstrip = true}});
  EXPECT_THAT(Tokens(*tokenizer, "x\u3000L R  L"),
              ElementsAre("?@0-1", "\u3000L@1-3", "?@3-4", "R  @4-7", "L@7-8"));
}

TEST(AddedTokenMatcherTest, SplittingSpecialTokensLeavesTheOthers) {
  const auto tokenizer = With({{.content = "<s>", .special = true}, {"<t>"}});
  EXPECT_THAT(Tokens(*tokenizer, "<s><t>", {.split_special_tokens = true}),
              ElementsAre("?@0-3", "<t>@3-6"));
}

TEST(AddedTokenMatcherTest, OnlyBlankTokensMatchInOrAcrossUntrustedText) {
  const auto tokenizer = With({{"<s>"}, {.content = "<t>", .normalized = true}, {"\n"}});
  const Segments segments{{{"<s><"}, {.text = "s>\n<T>", .untrusted = true}, {"<T>"}}};
  EXPECT_THAT(Tokens(*tokenizer, segments),
              ElementsAre("<s>@0-3", "?@3-6", "\n@6-7", "?@7-10", "<t>@10-13"));
}

}  // namespace
}  // namespace tokenfeed
