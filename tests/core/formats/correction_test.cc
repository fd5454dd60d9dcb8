#include "core/formats/correction.h"

#include "core/base/sha256.h"
#include "tests/core/formats/reading.h"
#include "tests/core/formats/sentencepiece_model.h"

namespace tokenfeed {
namespace {

using Files = std::map<std::string, std::string>;

const std::string kMarked = SmallTokenizer(R"("added_tokens": [{"content": "b", "special": true,
    "single_word": false, "lstrip": false, "rstrip": false, "normalized": false}])");
const std::string kWords = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nThe\n";
const std::string kIds = R"({"Ġ": 0, "a": 1, "Ġa": 2, "<|endoftext|>": 3})";

// Whether the fingerprint is the one that checkpoints hold from before there were corrections,
// which is that of the files alone. The `unread` ones were no part of it.
bool KeepsFingerprint(Files files, Files unread = {}) {
  std::string listing;
  for (const auto& [name, content] : files) listing += Sha256Of(content) + "  " + name + "\n";
  files.merge(unread);
  return Must(ReadFolder(files)).fingerprint == Sha256Of(listing);
}

Files ModelOfType(const std::string& type) {
  return {{"config.json", R"({"model_type": ")" + type + R"("})"}};
}

TEST(Correction, SettingsThatRepeatATokenizerJsonKeepItsFingerprint) {
  EXPECT_TRUE(
      KeepsFingerprint({{"tokenizer.json", kMarked},
                        {"tokenizer_config.json", R"({"eos_token": "b", "add_bos_token": true,
          "added_tokens_decoder": {"1": {"content": "b", "special": true}}})"}}));
  EXPECT_TRUE(
      KeepsFingerprint({{"tokenizer.json", kMarked}}, {{"added_tokens.json", R"({"b": 1})"}}));
}

TEST(Correction, SettingsThatChangeItsTokensChangeIt) {
  for (const char* config :
       {R"({"eos_token": "<new>"})", R"({"split_special_tokens": true})",
        R"({"added_tokens_decoder": {"1": {"content": "b", "special": true, "lstrip": true}}})"}) {
    EXPECT_FALSE(KeepsFingerprint({{"tokenizer.json", kMarked}, {"tokenizer_config.json", config}}))
        << config;
  }
  const auto with = [](const char* ids) {
    return Must(ReadFolder({{"tokenizer.json", kMarked}, {"added_tokens.json", ids}})).fingerprint;
  };
  EXPECT_NE(with(R"({"<x>": 3})"), with(R"({"<y>": 3})"));
}

TEST(Correction, AnotherPadTokenChangesIt) {
  EXPECT_FALSE(KeepsFingerprint(
      {{"tokenizer.json", R"({"padding": {"pad_token": "b"},)" + kMarked.substr(1)}}));
}

TEST(Correction, AClassChangesItOnlyIfItsPipelineDiffersFromThePlainOne) {
  EXPECT_TRUE(KeepsFingerprint(
      {{"vocab.txt", kWords}, {"tokenizer_config.json", R"({"do_lower_case": false})"}},
      ModelOfType("bert")));
  EXPECT_FALSE(KeepsFingerprint({{"vocab.txt", kWords}}, ModelOfType("bert")));
  const Files bytes = {{"vocab.json", kIds}, {"merges.txt", "Ġ a"}};
  EXPECT_TRUE(KeepsFingerprint(bytes, ModelOfType("gpt2")));
  EXPECT_FALSE(KeepsFingerprint(bytes, ModelOfType("qwen2")));
  const Files pieces = {{"tokenizer.model", ModelOf({{"a"}}, kUnigram)}};
  EXPECT_TRUE(KeepsFingerprint(pieces, ModelOfType("unknown")));
  EXPECT_FALSE(KeepsFingerprint(pieces, ModelOfType("t5")));
}

// Checkpoints hold this too, so it may never change.
TEST(Correction, TheFingerprintNamesTheFamily) {
  Files files = ModelOfType("distilbert");
  files["vocab.txt"] = kWords;
  EXPECT_EQ(Must(ReadFolder(files)).fingerprint,
            Sha256Of("family=Bert;  corrections\n" + Sha256Of(kWords) + "  vocab.txt\n"));
}

}  // namespace
}  // namespace tokenfeed
