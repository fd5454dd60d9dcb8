#include "core/formats/main_file.h"

#include "tests/core/formats/reading.h"

namespace tokenfeed {
namespace {

TEST(MainFile, StandardNamesGoBeforeUsualEndingsAndThoseBeforeRareOnes) {
  EXPECT_EQ(Must(ChooseMainFile({"target.spm", "vocab.json", "source.spm"})), "source.spm");
  EXPECT_EQ(Must(ChooseMainFile({"tekken.json", "tokenizer.json"})), "tokenizer.json");
  EXPECT_EQ(Must(ChooseMainFile({"tokenizer.model.v3", "a.model", "._a.model"})), "a.model");
  EXPECT_EQ(Must(ChooseMainFile({"tokenizer.model.v3", "a.gguf"})), "tokenizer.model.v3");
  EXPECT_THAT(ChooseMainFile({"README.md", "a.GGUF"}), IsInvalid("a.GGUF is in GGUF"));
}

TEST(MainFile, OnlyAVocabJsonHasMergesBehindIt) {
  EXPECT_THAT(FilesBehind("a-vocab.json"), testing::Contains("a-merges.txt"));
  EXPECT_THAT(FilesBehind("a.model"), testing::Not(testing::Contains("merges.txt")));
}

}  // namespace
}  // namespace tokenfeed
