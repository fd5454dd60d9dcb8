#include "core/formats/added_tokens.h"

#include "tests/core/formats/reading.h"

namespace tokenfeed {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::map<std::string, std::string> WithConfig(const std::string& config) {
  return {{"tokenizer.json", SmallTokenizer()}, {"tokenizer_config.json", config}};
}

TEST(AddedTokens, ListedOnesGoInTheOrderOfTheirIdsAndBeforeNamedOnes) {
  const auto files = WithConfig(R"({"eos_token": "<end>", "added_tokens_decoder": {
      "10": {"content": "<y>"}, "3": {"content": "<x>", "lstrip": true}}})");
  EXPECT_THAT(IdsIn(files, "a <x><y><end>"), ElementsAre(0, 3, 4, 5));
  EXPECT_THAT(Must(ReadFolder(files)).warnings,
              ElementsAre(HasSubstr(R"("<y>" is listed with id 10 but gets id 4)")));
}

TEST(AddedTokens, TheMapWinsUnlessTheConfigurationListsTheAddedTokens) {
  const auto eos = [](const std::string& config) {
    auto files = WithConfig(config);
    files["special_tokens_map.json"] = R"({"eos_token": "b"})";
    return Must(ReadFolder(files)).roles.eos;
  };
  EXPECT_EQ(eos(R"({"eos_token": "a"})"), "b");
  EXPECT_EQ(eos(R"({"eos_token": "a", "added_tokens_decoder": {}})"), "a");
}

}  // namespace
}  // namespace tokenfeed
