#include "core/formats/vocab_json.h"

#include "tests/core/formats/reading.h"

namespace tokenfeed {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::FieldsAre;
using testing::IsEmpty;

constexpr const char* kVocabulary = R"({"Ġ": 0, "#": 1, "Ġ#": 2, "##": 3, "<s>": 4, "</s>": 5})";

absl::StatusOr<TokenizerSpec> ReadMerges(const std::string& merges,
                                         const std::string& config = "{}") {
  return ReadFolder(
      {{"vocab.json", kVocabulary}, {"merges.txt", merges}, {"tokenizer_config.json", config}});
}

TEST(VocabJson, ReadsMergesHoweverTheyWereSaved) {
  for (const char* merges :
       {"#version: 0.2\n# #\nĠ #\n", "#version: 0.2\r# #\rĠ #\r", "\xEF\xBB\xBF# # \r\n\r\nĠ #"}) {
    EXPECT_THAT(std::get<model_spec::Bpe>(Must(ReadMerges(merges)).model).merges,
                ElementsAre(FieldsAre(1, 1, 3, 0), FieldsAre(0, 1, 2, 1)));
  }
}

TEST(VocabJson, EitherFileOfAPairNamesIt) {
  const TempFolder folder;
  folder.Write("my-vocab.json", kVocabulary);
  EXPECT_THAT(ReadTokenizerSpec(folder.path()),
              FailsWith(absl::StatusCode::kNotFound, "my-merges.txt"));
  EXPECT_OK(ReadTokenizerSpec(folder.Write("my-merges.txt", "# #")));
}

TEST(VocabJson, EnclosesTextOnlyAsConfigured) {
  const auto plain = Must(ReadMerges("# #"));
  EXPECT_THAT(plain.post_processors, IsEmpty());
  EXPECT_THAT(plain.added_tokens,
              ElementsAre(Field(&AddedToken::id, 4), Field(&AddedToken::id, 5)));
  const auto roberta = Must(ReadMerges("# #", R"({"cls_token": "<s>", "sep_token": "</s>"})"));
  EXPECT_EQ(std::get<post_processor_spec::Roberta>(roberta.post_processors.at(0)).sep.id, 5);
  const auto opened = Must(ReadMerges("# #", R"({"add_bos_token": true, "bos_token": "</s>"})"));
  EXPECT_THAT(
      std::get<post_processor_spec::Template>(opened.post_processors.at(0)).single,
      ElementsAre(Field(&FrameItem::id, 5), Field(&FrameItem::kind, FrameItem::Kind::kFirst)));
  EXPECT_THAT(ReadMerges("# #", R"({"add_eos_token": true})"), IsInvalid("there is no eos_token"));
}

TEST(VocabJson, NamesWhatItCannotRead) {
  EXPECT_THAT(ReadMerges("# #\n# Ġ\n"), IsInvalid("merges.txt: line 2: the merge of"));
  EXPECT_THAT(ReadFolder({{"vocab.json", R"({"a</w>": 0})"}, {"merges.txt", "a b"}}),
              IsInvalid("not byte-level"));
}

}  // namespace
}  // namespace tokenfeed
