#include "core/formats/chat_settings.h"

#include "tests/core/formats/reading.h"

namespace tokenfeed {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

absl::StatusOr<ChatSettings> ReadSettings(const std::map<std::string, std::string>& files) {
  const TempFolder folder;
  folder.Write("tokenizer.json", SmallTokenizer());
  for (const auto& [name, content] : files) folder.Write(name, content);
  return ReadChatSettings(folder.path());
}

TEST(ChatSettings, TheConfigurationHoldsOneTemplateOrAList) {
  EXPECT_THAT(Must(ReadSettings({})).templates, IsEmpty());
  EXPECT_THAT(
      Must(ReadSettings({{"tokenizer_config.json", R"({"chat_template": "one"})"}})).templates,
      ElementsAre(Pair("default", "one")));
  EXPECT_THAT(Must(ReadSettings({{"tokenizer_config.json", R"({"chat_template": [
                  {"name": "default", "template": "a"}, {"name": "rag", "template": "b"}]})"}}))
                  .templates,
              ElementsAre(Pair("default", "a"), Pair("rag", "b")));
}

TEST(ChatSettings, AnyTemplateFileHidesAllOfTheConfigurations) {
  EXPECT_THAT(Must(ReadSettings({{"tokenizer_config.json", R"({"chat_template": "hidden"})"},
                                 {"additional_chat_templates/tool_use.jinja", "tools"},
                                 {"additional_chat_templates/._tool_use.jinja", "\xFF"},
                                 {"additional_chat_templates/notes.txt", "prose"}}))
                  .templates,
              ElementsAre(Pair("tool_use", "tools")));
}

TEST(ChatSettings, ATemplateIsTheSameHoweverItWasSaved) {
  EXPECT_THAT(Must(ReadSettings({{"chat_template.jinja", "\xEF\xBB\xBFx\r\ny\rz\n"}})).templates,
              ElementsAre(Pair("default", "x\ny\nz\n")));
  EXPECT_THAT(
      Must(ReadSettings({{"chat_template.jinja", "caf\xE9"}})).unreadable,
      ElementsAre(Pair("default", IsInvalid("chat_template.jinja: the file is not in UTF-8"))));
}

TEST(ChatSettings, GivesEveryNamedTokenThatIsSet) {
  EXPECT_THAT(Must(ReadSettings({{"tokenizer_config.json", R"({"bos_token": {"content": "a"},
                  "eos_token": "a", "pad_token": null, "add_bos_token": true, "boi_token": "b",
                  "extra_special_tokens": {"image_token": "?"}})"},
                                 {"special_tokens_map.json", R"({"eos_token": "b"})"}}))
                  .special_tokens,
              ElementsAre(Pair("boi_token", "b"), Pair("bos_token", "a"), Pair("eos_token", "b"),
                          Pair("image_token", "?")));
}

TEST(ChatSettings, TheClassOrTheFilesPaddingGivesTokensThatNoFileNames) {
  EXPECT_THAT(Must(ReadSettings({{"tokenizer_config.json",
                                  R"({"tokenizer_class": "LlamaTokenizer", "unk_token": null})"}}))
                  .special_tokens,
              ElementsAre(Pair("bos_token", "<s>"), Pair("eos_token", "</s>")));
  EXPECT_THAT(
      Must(ReadSettings({{"tokenizer.json", SmallTokenizer(R"("padding": {"pad_token": "b"})")}}))
          .special_tokens,
      ElementsAre(Pair("pad_token", "b")));
}

TEST(ChatSettings, TemplateFilesAreNoPartOfTheFingerprint) {
  EXPECT_EQ(Must(ReadFolder({{"tokenizer.json", SmallTokenizer()},
                             {"chat_template.jinja", "a"},
                             {"additional_chat_templates/rag.jinja", "b"}}))
                .fingerprint,
            Must(ReadFolder({{"tokenizer.json", SmallTokenizer()}})).fingerprint);
}

}  // namespace
}  // namespace tokenfeed
