#include "core/tokenizer/tokenizer.h"

#include "tests/core/tokenizer/specs.h"

namespace tokenfeed {
namespace {

TEST(TokenizerTest, AddedTokensKeepTheirVocabularyIdOrFollowIt) {
  TokenizerSpec spec = BpeSpec({"a", "b"}, {});
  spec.added_tokens = {{"x"}, {"a"}, {""}, {.content = "x", .special = true}, {"y"}};
  const auto tokenizer = Compile(std::move(spec));
  EXPECT_EQ(tokenizer->IdOf("a"), 0);
  EXPECT_EQ(tokenizer->IdOf("x"), 2);
  EXPECT_EQ(tokenizer->TokenOf(3), "y");
  EXPECT_EQ(tokenizer->info().vocab_size, 4);
  EXPECT_THAT(tokenizer->info().special_tokens, testing::ElementsAre(testing::Pair("x", 2)));
}

TEST(TokenizerTest, RolesComeFromTheFilesOrElseFromCustomarySpecialTokens) {
  TokenizerSpec spec = BpeSpec({"<pad>", "</s>", "end", "<s>"}, {});
  spec.added_tokens = {{.content = "</s>", .special = true}, {.content = "<s>", .special = true}};
  spec.roles = {.bos = "no such token", .eos = "end"};
  const TokenizerInfo info = Compile(std::move(spec))->info();
  EXPECT_EQ(info.eos_id, 2);
  EXPECT_EQ(info.bos_id, 3);
  EXPECT_EQ(info.pad_id, std::nullopt);
}

TEST(TokenizerTest, AFaultyPartIsNamed) {
  TokenizerSpec spec = BpeSpec({"a"}, {});
  spec.decoders = {{decoder_spec::Replace{{"(", true}}}};
  EXPECT_THAT(Tokenizer::Create(std::move(spec)), IsInvalid("decoder: "));
}

}  // namespace
}  // namespace tokenfeed
