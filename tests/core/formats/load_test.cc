#include "core/formats/load.h"

#include "tests/core/formats/reading.h"

namespace tokenfeed {
namespace {

constexpr const char* kBert = "[UNK]\n[CLS]\n[SEP]\nword\n";

TEST(Load, AFolderOfSeveralFormatsUsesTokenizerJson) {
  const auto spec = Must(ReadFolder(
      {{"vocab.txt", kBert}, {"spiece.model", "?"}, {"tokenizer.json", SmallTokenizer()}}));
  EXPECT_EQ(spec.vocabulary.size(), 3);
}

TEST(Load, AFileIsKnownByItsEndingInAnyCase) {
  EXPECT_EQ(Must(ReadFolder({{"Mine-VOCAB.TXT", kBert}, {"notes.txt", "?"}})).vocabulary.size(), 4);
}

TEST(Load, AFolderMustHoldOneTokenizer) {
  EXPECT_THAT(ReadFolder({{"notes.txt", "?"}}),
              FailsWith(absl::StatusCode::kNotFound, "has no tokenizer.json"));
  EXPECT_THAT(ReadFolder({{"b-vocab.txt", kBert}, {"a.tiktoken", "?"}}),
              IsInvalid("name one file of: a.tiktoken, b-vocab.txt"));
}

TEST(Load, CompilesAndNamesTheFileIfThatFails) {
  const TempFolder folder;
  folder.Write("tokenizer.json", SmallTokenizer());
  EXPECT_EQ(Must(LoadTokenizer(folder.path()))->IdOf("b"), 1);
  folder.Write("tokenizer.json",
               SmallTokenizer(R"("normalizer": {"pattern": {"Regex": "(a"}, "content": ""})"));
  EXPECT_THAT(LoadTokenizer(folder.path()),
              testing::AllOf(IsInvalid("tokenizer.json: "), IsInvalid("(a")));
}

}  // namespace
}  // namespace tokenfeed
