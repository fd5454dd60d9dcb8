#include "core/formats/tokenizer_json_settings.h"

#include "tests/core/formats/reading.h"

namespace tokenfeed {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kCased = R"({"normalizer": {"type": "BertNormalizer", "clean_text": true,
    "handle_chinese_chars": true, "strip_accents": null, "lowercase": false},
    "model": {"type": "WordPiece", "vocab": {"[UNK]": 0, "a": 1, "A": 2}, "unk_token": "[UNK]",
              "continuing_subword_prefix": "##", "max_input_chars_per_word": 9}})";

TEST(TokenizerJsonSettings, OnlyAClassThatHasASettingHeedsIt) {
  const auto ids = [](const char* config, const char* model_config = "{}") {
    return IdsIn({{"tokenizer.json", kCased},
                  {"tokenizer_config.json", config},
                  {"config.json", model_config}},
                 "A");
  };
  constexpr const char* kLower = R"({"tokenizer_class": "BertTokenizer", "do_lower_case": true})";
  EXPECT_THAT(ids(kLower), ElementsAre(1));
  EXPECT_THAT(ids(kLower, R"({"model_type": "modernbert"})"), ElementsAre(2));
  EXPECT_THAT(ids(R"({"do_lower_case": true})"), ElementsAre(2));
}

TEST(TokenizerJsonSettings, WarnsIfTheDefaultOfAClassLowerCasesACasedModel) {
  EXPECT_THAT(
      Must(ReadFolder({{"tokenizer.json", kCased}, {"config.json", R"({"model_type": "bert"})"}}))
          .warnings,
      ElementsAre(HasSubstr("text is lower-cased")));
}

TEST(TokenizerJsonSettings, LeavesTheFrameAsTheFileHasIt) {
  EXPECT_THAT(IdsIn({{"tokenizer.json", SmallTokenizer()},
                     {"tokenizer_config.json", R"({"tokenizer_class": "LlamaTokenizerFast",
                          "add_bos_token": true, "bos_token": "b"})"}},
                    "a"),
              ElementsAre(0));
}

TEST(TokenizerJsonSettings, TheFilesOwnPadTokenGivesWayOnlyToANamedOne) {
  const auto pad = [](const char* name, const char* config) {
    return Must(ReadFolder({{"tokenizer.json", SmallTokenizer(R"("padding": {"pad_token": "b"})")},
                            {name, config}}))
        .roles.pad;
  };
  EXPECT_EQ(pad("config.json", R"({"pad_token_id": 0})"), "b");
  EXPECT_EQ(pad("tokenizer_config.json", R"({"pad_token": "a"})"), "a");
}

}  // namespace
}  // namespace tokenfeed
