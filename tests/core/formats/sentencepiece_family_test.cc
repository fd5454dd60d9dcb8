#include "core/formats/sentencepiece_family.h"

#include "tests/core/formats/reading.h"
#include "tests/core/formats/sentencepiece_model.h"

namespace tokenfeed {
namespace {

using testing::ElementsAre;

using Files = std::map<std::string, std::string>;

// The pieces have the ids 3 to 7 in the model.
Files PieceFolder(const std::string& settings, const std::string& trainer = kUnigram) {
  return {
      {"spiece.model", ModelOf({{"▁", -1}, {"a", -2}, {"▁a", -2}, {"▁▁", -9}, {"b", -3}}, trainer)},
      {"tokenizer_config.json", "{" + settings + "}"}};
}

TEST(SentencePieceFamily, RenumbersPiecesAndAppendsItsOwn) {
  EXPECT_THAT(IdsIn(PieceFolder(R"("tokenizer_class": "XLMRobertaTokenizer")"), "a <mask> b?"),
              ElementsAre(0, 6, 9, 4, 8, 3, 2));
  EXPECT_THAT(IdsIn(PieceFolder(R"("tokenizer_class": "XGLMTokenizer")"), "a<madeupword1>"),
              ElementsAre(2, 6, 10));
  EXPECT_THAT(IdsIn(PieceFolder(R"("tokenizer_class": "T5Tokenizer", "extra_ids": 3)"),
                    "<extra_id_0>a<extra_id_2>"),
              ElementsAre(10, 5, 8, 2));
}

TEST(SentencePieceFamily, LlamaPutsASpaceAfterAnAddedTokenOnlyInTheLegacyWay) {
  const auto ids = [](const std::string& settings) {
    return IdsIn(PieceFolder(R"("tokenizer_class": "LlamaTokenizer")" + settings, kBpe), "a</s>a");
  };
  EXPECT_THAT(ids(""), ElementsAre(1, 5, 2, 5));
  EXPECT_THAT(ids(R"(, "legacy": false)"), ElementsAre(1, 5, 2, 4));
  EXPECT_THAT(ids(R"(, "add_prefix_space": false, "add_bos_token": false)"), ElementsAre(4, 2, 4));
}

TEST(SentencePieceFamily, NamesWhatItCannotDo) {
  EXPECT_THAT(
      ReadFolder(PieceFolder(R"("tokenizer_class": "MBartTokenizer", "src_lang": "xx_YY")")),
      IsInvalid(R"(puts "xx_YY" around a text, but there is no such token)"));
  EXPECT_THAT(ReadFolder(PieceFolder(R"("tokenizer_class": "PegasusTokenizer", "offset": 0)")),
              IsInvalid("an offset of 0"));
}

}  // namespace
}  // namespace tokenfeed
