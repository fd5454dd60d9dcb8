#include "core/formats/vocab_txt.h"

#include "tests/core/formats/reading.h"

namespace tokenfeed {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string kMarkers = "[UNK]\n[CLS]\n[SEP]\n";

absl::StatusOr<TokenizerSpec> ReadWords(const std::string& words,
                                        const std::string& config = "{}") {
  return ReadFolder({{"vocab.txt", kMarkers + words}, {"tokenizer_config.json", config}});
}

normalizer_spec::Bert NormalizerOf(const TokenizerSpec& spec) {
  return std::get<normalizer_spec::Bert>(spec.normalizers.at(0));
}

TEST(VocabTxt, NumbersLinesHoweverTheyEnd) {
  const auto spec = Must(ReadWords("a\r\n\r\nb \r\n\r\n\r\n"));
  EXPECT_EQ(spec.vocabulary.Find("a"), 3);
  EXPECT_EQ(spec.vocabulary.Find("b"), 5);
  EXPECT_EQ(spec.vocabulary.id_limit(), 6);
  EXPECT_THAT(spec.warnings, Contains(HasSubstr("blank")));
}

TEST(VocabTxt, GuessesTheCaseFromTheVocabularyAndSaysSo) {
  const auto uncased = Must(ReadWords("the\n"));
  EXPECT_THAT(NormalizerOf(uncased), FieldsAre(true, true, true, true));
  EXPECT_THAT(uncased.warnings, ElementsAre(HasSubstr("is lower-cased")));
  const auto cased = Must(ReadWords("The\n"));
  EXPECT_THAT(NormalizerOf(cased), FieldsAre(true, true, false, false));
  EXPECT_THAT(cased.warnings, ElementsAre(HasSubstr("keeps its case")));
}

TEST(VocabTxt, FollowsItsConfiguration) {
  const auto spec = Must(ReadWords("The\n<s>\n", R"({"do_lower_case": true, "strip_accents": false,
      "tokenize_chinese_chars": false, "cls_token": "<s>"})"));
  EXPECT_THAT(NormalizerOf(spec), FieldsAre(true, false, false, true));
  EXPECT_THAT(std::get<post_processor_spec::Bert>(spec.post_processors.at(0)).cls,
              FieldsAre("<s>", 4));
  EXPECT_THAT(spec.warnings, IsEmpty());
}

TEST(VocabTxt, TakesAddedTokensUnlessTheyContradictIt) {
  const auto spec = Must(ReadFolder(
      {{"vocab.txt", kMarkers}, {"added_tokens.json", R"({"<new>": 7, "<clash>": 1})"}}));
  EXPECT_EQ(spec.added_tokens.at(0).content, "<new>");
  EXPECT_EQ(spec.added_tokens.at(0).id, 7);
  EXPECT_THAT(spec.warnings, Contains(HasSubstr(R"("<clash>" with id 1, contradict)")));
}

TEST(VocabTxt, NamesWhatItCannotRead) {
  EXPECT_THAT(ReadFolder({{"vocab.txt", "a\n"}}), IsInvalid(R"(vocab.txt: no line holds "[UNK]")"));
  EXPECT_THAT(ReadWords("caf\xE9\n"), IsInvalid("line 4: not valid UTF-8"));
  EXPECT_THAT(ReadWords("a\t12\n"), IsInvalid("line 4: expected one token"));
  EXPECT_THAT(ReadWords("", R"({"word_tokenizer_type": "mecab"})"),
              IsInvalid(R"("mecab" is not supported)"));
  EXPECT_THAT(ReadWords("", R"({"do_lower_case": "no"})"),
              IsInvalid("do_lower_case: expected true"));
}

}  // namespace
}  // namespace tokenfeed
