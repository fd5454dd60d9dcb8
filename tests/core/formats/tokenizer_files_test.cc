#include "core/formats/tokenizer_files.h"

#include "tests/core/formats/reading.h"

namespace tokenfeed {
namespace {

constexpr const char* kTokenizer = R"({"model": {"vocab": {"a": 0}, "unk_token": "a"},
    "added_tokens": [{"content": "a", "special": true, "normalized": false,
                      "single_word": false, "lstrip": false, "rstrip": false}]})";
constexpr const char* kConfig = R"({"eos_token": "a"})";

// Users' checkpoints hold fingerprints, so these may never change. Both come from sha256sum.
constexpr const char* kFingerprint =
    "7b3bb6d9756e1c4a873ead74f7edb4d1f5e455645f5669b2991ba6bf11eb190d";
constexpr const char* kFingerprintWithPad =
    "0dcfc33474ffab2ed1dc6fee0faa9125a101739bd241eff861627a27fc37108e";

TEST(Fingerprint, DependsOnContentAndNotOnNamesOrFolders) {
  const TempFolder folder;
  folder.Write("tokenizer_config.json", kConfig);
  folder.Write("README.md", "Not read.");
  EXPECT_EQ(Must(ReadTokenizerSpec(folder.Write("mine.json", kTokenizer))).fingerprint,
            kFingerprint);
  EXPECT_NE(Must(ReadFolder({{"tokenizer.json", kTokenizer}})).fingerprint, kFingerprint);
}

TEST(Fingerprint, HoldsOnlyWhatIsTakenFromTheModelsConfiguration) {
  const auto with = [](const char* config) {
    return Must(ReadFolder({{"tokenizer.json", kTokenizer},
                            {"tokenizer_config.json", kConfig},
                            {"config.json", config}}))
        .fingerprint;
  };
  EXPECT_EQ(with(R"({"layers": 12, "eos_token_id": 0})"), kFingerprint);
  EXPECT_EQ(with(R"({"layers": 12, "pad_token_id": 0})"), kFingerprintWithPad);
  EXPECT_EQ(with(R"({"layers": 24, "pad_token_id": 0})"), kFingerprintWithPad);
}

TEST(TokenizerFiles, SaysWhatLiesInAFilesPlace) {
  for (const char* name : {"tokenizer.json", "vocab.txt", "a.tiktoken", "a.model"}) {
    EXPECT_THAT(ReadFolder({{name, ""}}),
                IsInvalid((name + std::string(": the file is empty")).c_str()));
    EXPECT_THAT(ReadFolder({{name, "version https://git-lfs.github.com/spec/v1\n"}}),
                IsInvalid("Git LFS pointer"));
    EXPECT_THAT(ReadFolder({{name, "<!doctype html>"}}), IsInvalid("web page"));
    EXPECT_THAT(ReadFolder({{name, "\xFF\xFE{"}}), IsInvalid("UTF-16"));
  }
}

TEST(TokenizerFiles, SkipsAByteOrderMark) {
  EXPECT_OK(ReadFolder({{"tokenizer.json", "\xEF\xBB\xBF" + SmallTokenizer()}}));
}

TEST(TokenizerFiles, DoesNotPassOverADanglingLink) {
  const TempFolder folder;
  folder.Write("tokenizer.json", kTokenizer);
  std::filesystem::create_symlink("gone", folder.path() / "tokenizer_config.json");
  EXPECT_THAT(ReadTokenizerSpec(folder.path()),
              FailsWith(absl::StatusCode::kNotFound, "tokenizer_config.json"));
}

}  // namespace
}  // namespace tokenfeed
