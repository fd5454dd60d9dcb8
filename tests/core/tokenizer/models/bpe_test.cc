#include "tests/core/tokenizer/specs.h"

namespace tokenfeed {
namespace {

using ::testing::ElementsAre;

TEST(BpeTest, TheLowestRankMergesFirstAndThenTheLeftmost) {
  const auto tokenizer = Compile(BpeSpec({"a", "b", "c"}, {{"b", "c"}, {"a", "b"}, {"a", "a"}}));
  EXPECT_THAT(Tokens(*tokenizer, "abc"), ElementsAre("a@0-1", "bc@1-3"));
  EXPECT_THAT(Tokens(*tokenizer, "aaa"), ElementsAre("aa@0-2", "a@2-3"));
}

TEST(BpeTest, UnknownCharactersMayFuse) {
  EXPECT_THAT(Tokens(*Compile(BpeSpec({"?", "a"}, {}, {.unk_token = "?"})), "xya"),
              ElementsAre("?@0-1", "?@1-2", "a@2-3"));
  EXPECT_THAT(
      Tokens(*Compile(BpeSpec({"?", "a"}, {}, {.unk_token = "?", .fuse_unk = true})), "xya"),
      ElementsAre("?@0-2", "a@2-3"));
}

TEST(BpeTest, WithoutAnUnknownTokenMergesReachAcrossAndOffsetsShift) {
  EXPECT_THAT(Tokens(*Compile(BpeSpec({"a", "b"}, {{"a", "b"}})), "axb"), ElementsAre("ab@0-2"));
}

TEST(BpeTest, AnUnknownTokenThatIsMissingFailsOnlyWhenNeeded) {
  const auto tokenizer = Compile(BpeSpec({"a"}, {}, {.unk_token = "?"}));
  EXPECT_THAT(Tokens(*tokenizer, "a"), ElementsAre("a@0-1"));
  EXPECT_THAT(TryTokens(*tokenizer, "x"), IsInvalid("unknown token"));
}

TEST(BpeTest, ByteTokensEachCoverTheirCharacter) {
  EXPECT_THAT(Tokens(*Compile(BpeSpec(WithByteTokens({"a"}), {}, {.byte_fallback = true})), "aé"),
              ElementsAre("a@0-1", "<0xC3>@1-2", "<0xA9>@1-2"));
}

TEST(BpeTest, PrefixAndSuffix) {
  const model_spec::Bpe bpe{.continuing_subword_prefix = "#", .end_of_word_suffix = "$"};
  EXPECT_THAT(Tokens(*Compile(BpeSpec({"a", "#a", "#a$"}, {{"#a", "#a$"}}, bpe)), "aaa"),
              ElementsAre("a@0-1", "#aa$@1-3"));
}

TEST(BpeTest, IgnoreMergesTakesOnlyWholeWords) {
  for (const bool byte_level : {false, true}) {
    TokenizerSpec spec = BpeSpec({"a", "b", "ab"}, {{"b", "b"}}, {.ignore_merges = true});
    if (byte_level) spec.pre_tokenizers = {pre_tokenizer_spec::ByteLevel{}};
    const auto tokenizer = Compile(std::move(spec));
    EXPECT_THAT(Tokens(*tokenizer, "ab"), ElementsAre("ab@0-2"));
    EXPECT_THAT(Tokens(*tokenizer, "bb"), ElementsAre("bb@0-2"));
    EXPECT_THAT(Tokens(*tokenizer, "aba"), ElementsAre("a@0-1", "b@1-2", "a@2-3"));
  }
}

}  // namespace
}  // namespace tokenfeed
