#include "core/formats/tokenizer_json.h"

#include "tests/core/formats/reading.h"

namespace tokenfeed {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

absl::StatusOr<TokenizerSpec> ReadModel(const std::string& members) {
  return ReadFolder({{"tokenizer.json", R"({"model": {)" + members + "}}"}});
}

absl::StatusOr<TokenizerSpec> ReadBpe(const std::string& members) {
  return ReadModel(members + R"(, "vocab": {"a": 0, "b": 1, "ab": 2, "##b": 3, "abb": 4})");
}

TEST(TokenizerJson, ReadsMergesAsStringsOrPairs) {
  for (const char* merges : {R"("merges": ["#version: 0.2", "a b", "ab b"])",
                             R"("merges": [["a", "b"], ["ab", "b"]])"}) {
    EXPECT_THAT(std::get<model_spec::Bpe>(Must(ReadBpe(merges)).model).merges,
                ElementsAre(FieldsAre(0, 1, 2, 0), FieldsAre(2, 1, 4, 1)));
  }
}

TEST(TokenizerJson, DropsThePrefixFromAMergesRightPart) {
  const auto spec = Must(ReadBpe(R"("merges": ["a ##b"], "continuing_subword_prefix": "##")"));
  EXPECT_THAT(std::get<model_spec::Bpe>(spec.model).merges, ElementsAre(FieldsAre(0, 3, 2, 0)));
}

TEST(TokenizerJson, NamesABadMerge) {
  EXPECT_THAT(
      ReadBpe(R"("merges": ["a b", "b a"])"),
      IsInvalid(R"(tokenizer.json: model.merges[1]: the merge of "b" and "a" needs token "ba")"));
  EXPECT_THAT(ReadBpe(R"("merges": ["a b b"])"), IsInvalid("two tokens and one space"));
  for (const char* merge : {R"(["a"])", R"(["a", "b", "b"])", R"(["a", 1])", "{}"}) {
    EXPECT_THAT(ReadBpe(absl::StrFormat(R"("merges": [%s])", merge)), IsInvalid("pair of strings"));
  }
}

TEST(TokenizerJson, WarnsOfDropout) {
  EXPECT_THAT(Must(ReadBpe(R"("merges": [], "dropout": 0.1)")).warnings,
              ElementsAre(HasSubstr("dropout of 0.1 is ignored")));
  EXPECT_THAT(Must(ReadBpe(R"("merges": [], "dropout": 0.0)")).warnings, ElementsAre());
  EXPECT_THAT(ReadBpe(R"("merges": [], "dropout": 2)"), IsInvalid("model.dropout"));
}

TEST(TokenizerJson, KnowsAModelWithoutATypeByItsKeys) {
  const std::string words = R"("vocab": {"a": 0}, "unk_token": "a")";
  EXPECT_TRUE(std::holds_alternative<model_spec::WordLevel>(Must(ReadModel(words)).model));
  const auto pieces = Must(
      ReadModel(words + R"(, "continuing_subword_prefix": "@", "max_input_chars_per_word": 7)"));
  EXPECT_THAT(std::get<model_spec::WordPiece>(pieces.model), FieldsAre("a", "@", 7));

  const auto unigram = Must(ReadModel(R"("vocab": [["a", 0], ["b", -1.5 ]], "unk_id": 1)"));
  EXPECT_THAT(std::get<model_spec::Unigram>(unigram.model).scores, ElementsAre(0, -1.5));
  EXPECT_EQ(unigram.vocabulary.Find("b"), 1);
}

TEST(TokenizerJson, NamesWhatIsWrongWithAModel) {
  EXPECT_THAT(ReadModel(R"("type": "Magic")"),
              IsInvalid(R"(model.type: "Magic" is not supported)"));
  EXPECT_THAT(ReadModel(R"("vocab": [["a", 0]], "unk_id": 1)"), IsInvalid("model.unk_id: id 1"));
  EXPECT_THAT(ReadModel(R"("vocab": [["a", "0"]])"), IsInvalid("model.vocab[0]: expected a token"));
  EXPECT_THAT(ReadModel(R"("vocab": {"a": 1.5})"),
              IsInvalid("model.vocab.a: expected a token's id"));
  EXPECT_THAT(ReadModel(R"("vocab": {"a": 4000000000})"), IsInvalid("ids must lie below"));
  EXPECT_THAT(ReadFolder({{"tokenizer.json", "{}"}}), IsInvalid(R"(no "model")"));
  EXPECT_THAT(ReadFolder({{"tokenizer.json", SmallTokenizer(R"("normaliser": null)")}}),
              IsInvalid("normaliser: tokenizer.json has no such part"));
  EXPECT_THAT(ReadFolder({{"tokenizer.json", SmallTokenizer(R"("version": "2.0")")}}),
              IsInvalid(R"(version: "2.0" is not supported)"));
}

TEST(TokenizerJson, ReadsAnAddedTokensFlagsButNotItsId) {
  const auto spec = Must(ReadFolder({{"tokenizer.json", SmallTokenizer(R"("added_tokens": [
      {"id": 9, "content": "<x>", "single_word": true, "lstrip": false, "rstrip": true,
       "normalized": false, "special": true}])")}}));
  const AddedToken& token = spec.added_tokens.at(0);
  EXPECT_EQ(token.content, "<x>");
  EXPECT_TRUE(token.single_word && !token.lstrip && token.rstrip && !token.normalized &&
              token.special);
  EXPECT_EQ(token.id, 3);
}

}  // namespace
}  // namespace tokenfeed
