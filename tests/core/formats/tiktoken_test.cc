#include "core/formats/tiktoken.h"

#include "absl/strings/escaping.h"

#include "core/formats/tiktoken_pattern.h"
#include "tests/core/formats/reading.h"

namespace tokenfeed {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

// Every byte, then `more`, ranked in order.
std::string Ranks(const std::vector<std::string>& more = {}) {
  std::string text;
  for (size_t rank = 0; rank < 256 + more.size(); ++rank) {
    const std::string token =
        rank < 256 ? std::string(1, static_cast<char>(rank)) : more[rank - 256];
    absl::StrAppendFormat(&text, "%s %d\r\n", absl::Base64Escape(token), rank);
  }
  return text;
}

absl::StatusOr<TokenizerSpec> ReadRanks(const std::string& ranks,
                                        const std::string& rules = R"({"pattern": ".+"})") {
  return ReadFolder({{"my.tiktoken", ranks}, {"my.tiktoken.json", rules}});
}

TEST(Tiktoken, EveryCutOfATokenIsAMergeOfItsRank) {
  const auto spec = Must(ReadRanks(Ranks({"ab", "b ", "ab "})));
  EXPECT_EQ(spec.vocabulary.TextOf(258), "abĠ");
  EXPECT_THAT(std::get<model_spec::Bpe>(spec.model).merges,
              ElementsAre(FieldsAre('a', 'b', 256, 256), FieldsAre('b', ' ', 257, 257),
                          FieldsAre('a', 257, 258, 258), FieldsAre(256, ' ', 258, 258)));
}

TEST(Tiktoken, SpecialTokensKeepTheirIds) {
  const auto spec =
      Must(ReadRanks(Ranks(), R"({"pattern": ".", "special_tokens": {"<|end|>": 300}})"));
  EXPECT_EQ(spec.added_tokens.at(0).id, 300);
  EXPECT_TRUE(spec.added_tokens.at(0).special);
}

TEST(Tiktoken, AnEmptyTokenTakesUpItsRank) {
  EXPECT_EQ(Must(ReadRanks(Ranks() + "= 256\n")).vocabulary.TextOf(256), "");
}

TEST(Tiktoken, RanksAreKnownUnderSentencePiecesEnding) {
  EXPECT_OK(
      ReadFolder({{"tokenizer.model", Ranks()}, {"tokenizer.model.json", R"({"pattern": "."})"}}));
}

TEST(Tiktoken, AFamousNameDoesNotMakeRanksKnown) {
  EXPECT_THAT(ReadFolder({{"cl100k_base.tiktoken", Ranks()}}),
              IsInvalid("cl100k_base.tiktoken.json"));
}

TEST(Tiktoken, NamesWhatItCannotRead) {
  EXPECT_THAT(ReadRanks(Ranks() + "YWI="), IsInvalid("line 257: expected a token in Base64"));
  EXPECT_THAT(ReadRanks(Ranks({"a"})), IsInvalid("line 257: an earlier line"));
  EXPECT_THAT(ReadRanks("AA== 0\n"), IsInvalid("byte 0x01 has no rank"));
  EXPECT_THAT(ReadRanks(Ranks({std::string(3000, 'a')})), IsInvalid("longer than 2048 bytes"));
  EXPECT_THAT(ReadRanks(Ranks(), R"({"pat_str": "."})"), IsInvalid("pat_str: the only keys are"));
  EXPECT_THAT(ReadRanks(Ranks(), R"({"pattern": ".", "special_tokens": {"x": 7}})"),
              IsInvalid("is taken"));
}

TEST(TiktokenPattern, IsRewrittenWhereTheDialectsDiffer) {
  const auto translate = [](const char* pattern) {
    return Must(TranslateTiktokenPattern(pattern));
  };
  EXPECT_EQ(translate(R"(a\p{N}{1,3}+b++)"), R"(a(?>\p{N}{1,3})b++)");
  EXPECT_EQ(translate(R"(x(?i:a(b)){2}+|[^]$[a]]{2,}+)"), R"(x(?>(?i:a(b)){2})|(?>[^\]$[a]]{2,}))");
  EXPECT_EQ(translate(R"(^\$é{2}+$)"), R"(\A\$(?>é{2})\z)");
  EXPECT_EQ(translate(R"(\p{L}+[\pN\xE9]\u00e9)"), R"(\p{L}+[\p{N}\x{E9}]\x{00e9})");
  EXPECT_THAT(TranslateTiktokenPattern("(?m)a$"), IsInvalid(R"(flags "m")"));
}

}  // namespace
}  // namespace tokenfeed
