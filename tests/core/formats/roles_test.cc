#include "core/formats/roles.h"

#include "tests/core/formats/reading.h"

namespace tokenfeed {
namespace {

using testing::FieldsAre;

TEST(Roles, ComeFromTheFirstFileThatGivesThem) {
  const auto spec = Must(ReadFolder(
      {{"tokenizer.json", SmallTokenizer(R"("added_tokens": [{"content": "<end>", "special": true,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false}])")},
       {"tokenizer_config.json",
        R"({"pad_token": "a", "bos_token": null, "mask_token": "?",
            "added_tokens_decoder": {}, "x": NaN})"},
       {"special_tokens_map.json", R"({"pad_token": "b", "bos_token": {"content": "b"}})"},
       {"config.json", R"({"bos_token_id": 0, "eos_token_id": [3, 1], "unk_token_id": -1})"}}));
  EXPECT_THAT(spec.roles, FieldsAre("a", "b", "<end>", std::nullopt, "?"));
}

TEST(Roles, APlaceholderIsNoMaximumLength) {
  const auto max_length = [](const std::string& value) {
    return Must(ReadFolder({{"tokenizer.json", SmallTokenizer()},
                            {"tokenizer_config.json", R"({"model_max_length": )" + value + "}"}}))
        .model_max_length;
  };
  EXPECT_EQ(max_length("512"), 512);
  EXPECT_EQ(max_length("2048.0"), 2048);
  for (const char* value : {"1000000000000000019884624838656", "1e30", "Infinity", "-1", "null"}) {
    EXPECT_EQ(max_length(value), std::nullopt) << value;
  }
}

TEST(Roles, ADamagedConfigurationIsAnError) {
  EXPECT_THAT(ReadFolder({{"tokenizer.json", SmallTokenizer()},
                          {"special_tokens_map.json", R"({"pad_token": 3})"}}),
              IsInvalid("special_tokens_map.json: pad_token: expected a string"));
}

}  // namespace
}  // namespace tokenfeed
