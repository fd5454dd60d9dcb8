#include "core/formats/format.h"

#include "tests/core/formats/reading.h"
#include "tests/core/formats/sentencepiece_model.h"

namespace tokenfeed {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Format, ContentWinsOverTheName) {
  const TempFolder folder;
  const std::string model = ModelOf({{"a"}}, kUnigram);
  for (const char* name : {"source.spm", "tokenizer.model.v3", "tokenizer.json", "vocab.txt"}) {
    EXPECT_EQ(FormatOfFile(folder.Write(name, model)), Format::kSentencePiece) << name;
  }
  EXPECT_EQ(FormatOfFile(folder.Write("a.model", "\xEF\xBB\xBF\n\n\n {}")), Format::kJson);
  EXPECT_EQ(FormatOfFile(folder.Write("ranks.txt", "IQ== 0\r\nIg== 1")), Format::kTiktoken);
  EXPECT_EQ(FormatOfFile(folder.Write("words", "a\r\n[UNK]\r\n")), Format::kVocabTxt);
  EXPECT_EQ(FormatOfFile(folder.Write("vocab.txt", "{\n}\n")), Format::kVocabTxt);
}

TEST(Format, ARefusalNamesGgufAndShowsNothingOfAnUnknownFile) {
  const TempFolder folder;
  EXPECT_THAT(ReadTokenizerSpec(folder.Write("weights", std::string("GGUF\3\0\0\0", 8))),
              IsInvalid("weights is in GGUF"));
  const absl::Status unknown = ReadTokenizerSpec(folder.Write("weights", "\x01secret")).status();
  EXPECT_THAT(unknown, IsInvalid("weights: this is no tokenizer.json, tekken.json"));
  EXPECT_THAT(unknown.ToString(), Not(HasSubstr("secret")));
}

}  // namespace
}  // namespace tokenfeed
