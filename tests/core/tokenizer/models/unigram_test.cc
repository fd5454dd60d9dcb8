#include "tests/core/tokenizer/specs.h"

namespace tokenfeed {
namespace {

using ::testing::ElementsAre;

std::shared_ptr<const Tokenizer> UnigramOf(const Strings& tokens, model_spec::Unigram model) {
  model.scores.resize(tokens.size(), -9);
  return Compile({.vocabulary = VocabularyOf(tokens), .model = std::move(model)});
}

TEST(UnigramTest, TakesTheBestSumAndOfEqualOnesTheLongestLastPiece) {
  const auto tokenizer = UnigramOf({"a", "b", "ab", "aa"}, {{-1, -1, -3, -1}});
  EXPECT_THAT(Tokens(*tokenizer, "ab"), ElementsAre("a@0-1", "b@1-2"));
  EXPECT_THAT(Tokens(*tokenizer, "aaa"), ElementsAre("a@0-1", "aa@1-3"));
  EXPECT_THAT(TryTokens(*tokenizer, "ax"), IsInvalid("unknown token"));
}

TEST(UnigramTest, UnknownCharactersFuseAndShowTheirText) {
  EXPECT_THAT(Tokens(*UnigramOf({"<unk>", "a"}, {.unk_id = 0}), "xéa"),
              ElementsAre("xé@0-2", "a@2-3"));
}

TEST(UnigramTest, ByteTokensEachCoverTheWholeUnknownRun) {
  EXPECT_THAT(
      Tokens(*UnigramOf(WithByteTokens({"<unk>"}), {.unk_id = 0, .byte_fallback = true}), "xy"),
      ElementsAre("<0x78>@0-2", "<0x79>@0-2"));
}

TEST(UnigramTest, AnUnknownIdPastTheVocabularyIsRefused) {
  EXPECT_THAT(
      Tokenizer::Create({.vocabulary = VocabularyOf({"a"}), .model = model_spec::Unigram{{0}, 4}}),
      IsInvalid("unk_id 4"));
}

}  // namespace
}  // namespace tokenfeed
