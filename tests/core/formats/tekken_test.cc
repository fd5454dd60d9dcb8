#include "core/formats/tekken.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"

#include "tests/core/formats/reading.h"

namespace tokenfeed {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Has each byte, then "ab" and "abc", of which the model uses only the first.
std::string Tekken(const std::string& members = "", int size = 4 + 257) {
  std::vector<std::string> tokens;
  for (int rank = 0; rank < 258; ++rank) {
    const std::string bytes =
        rank < 256 ? std::string(1, static_cast<char>(rank)) : std::string("abc", rank - 254);
    tokens.push_back(
        absl::StrFormat(R"({"rank": %d, "token_bytes": "%s"})", rank, absl::Base64Escape(bytes)));
  }
  return absl::StrFormat(R"({%s "vocab": [%s], "config": {"pattern": "\\S+|\\s",
      "default_vocab_size": %d, "default_num_special_tokens": 4}})",
                         members, absl::StrJoin(tokens, ","), size);
}

TEST(Tekken, RanksFollowTheSpecialTokens) {
  EXPECT_THAT(IdsIn({{"tekken.json", Tekken()}}, "[INST]abc"), ElementsAre(3, 4 + 256, 4 + 'c'));
  EXPECT_THAT(IdsIn({{"tekken_v7.json", Tekken(R"("special_tokens": [
                          {"rank": 1, "token_str": "<b>"}, {"rank": 0, "token_str": "<a>"}],)")}},
                    "<a><b><SPECIAL_3>"),
              ElementsAre(0, 1, 3));
}

TEST(Tekken, StartsATextAsConfiguredOrElseWarns) {
  EXPECT_THAT(Must(ReadFolder({{"tekken.json", Tekken()}})).warnings,
              ElementsAre(HasSubstr("no <s> is put")));
  EXPECT_THAT(IdsIn({{"tekken.json", Tekken()},
                     {"tokenizer_config.json", R"({"add_bos_token": true, "pad_token": "<new>"})"}},
                    "a<new>"),
              ElementsAre(1, 4 + 'a', 4 + 257));
}

TEST(Tekken, NamesWhatIsWrong) {
  EXPECT_THAT(ReadFolder({{"tekken.json", Tekken("", 999)}}), IsInvalid("258 tokens are too few"));
  EXPECT_THAT(ReadFolder({{"tekken.json",
                           Tekken(R"("special_tokens": [{"rank": 4, "token_str": "a"}],)")}}),
              IsInvalid("special_tokens[0].rank: 4 is taken, or not below"));
}

}  // namespace
}  // namespace tokenfeed
