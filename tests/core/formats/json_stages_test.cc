#include "core/formats/json_stages.h"

#include "tests/core/formats/reading.h"

namespace tokenfeed {
namespace {

using testing::_;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::VariantWith;

absl::StatusOr<TokenizerSpec> ReadStages(const std::string& members) {
  return ReadFolder({{"tokenizer.json", SmallTokenizer(members)}});
}

std::string Template(const std::string& name) {
  return R"("post_processor": {"pair": [],
      "single": [{"Sequence": {"id": "A", "type_id": 0}}, {"SpecialToken": {"id": ")" +
         name + R"(", "type_id": 3}}],
      "special_tokens": {"end": {"ids": [1, 0], "tokens": ["b", "a"]},
                         "odd": {"ids": [1], "tokens": ["b", "a"]}}})";
}

TEST(JsonStages, FlattensSequencesAndKnowsOldStagesByTheirKeys) {
  const auto spec = Must(ReadStages(R"("normalizer": {"normalizers": [
      {"type": "Sequence", "normalizers": [{"type": "NFKC"}]},
      {"clean_text": false, "handle_chinese_chars": true, "strip_accents": null, "lowercase": true},
      {"pattern": {"Regex": " +"}, "content": "_"},
      {"type": "Precompiled", "precompiled_charsmap": "YWJj"}]},
    "decoder": {"prefix": "@@", "cleanup": false})"));
  EXPECT_THAT(
      spec.normalizers,
      ElementsAre(VariantWith<normalizer_spec::UnicodeForm>(normalizer_spec::UnicodeForm::kNfkc),
                  VariantWith<normalizer_spec::Bert>(FieldsAre(false, true, true, true)),
                  VariantWith<normalizer_spec::Replace>(FieldsAre(FieldsAre(" +", true), "_")),
                  VariantWith<normalizer_spec::Precompiled>(FieldsAre("abc"))));
  EXPECT_THAT(*spec.decoders,
              ElementsAre(VariantWith<decoder_spec::WordPiece>(FieldsAre("@@", false))));
}

TEST(JsonStages, TellsNoDecoderFromAnEmptySequence) {
  EXPECT_FALSE(Must(ReadStages(R"("decoder": null)")).decoders);
  EXPECT_TRUE(Must(ReadStages(R"("decoder": {"type": "Sequence", "decoders": []})")).decoders);
}

TEST(JsonStages, ReadsMetaspaceInBothSpellings) {
  const auto read = [](const std::string& members) {
    return ReadStages(R"("pre_tokenizer": {"type": "Metaspace", "replacement": "_", )" + members +
                      "}");
  };
  const auto has = [](PrependScheme scheme, bool split) {
    return ElementsAre(VariantWith<pre_tokenizer_spec::Metaspace>(FieldsAre(U'_', scheme, split)));
  };
  EXPECT_THAT(Must(read(R"("add_prefix_space": true)")).pre_tokenizers,
              has(PrependScheme::kAlways, true));
  EXPECT_THAT(Must(read(R"("add_prefix_space": false)")).pre_tokenizers,
              has(PrependScheme::kNever, true));
  EXPECT_THAT(Must(read(R"("prepend_scheme": "first", "split": false)")).pre_tokenizers,
              has(PrependScheme::kFirst, false));
  EXPECT_THAT(read(R"("add_prefix_space": false, "prepend_scheme": "first")"),
              IsInvalid("contradicts"));
}

TEST(JsonStages, TellsBertFromRobertaByKeysNotType) {
  const std::string start =
      R"("post_processor": {"type": "RobertaProcessing", "cls": ["a", 0], "sep": ["b", 1])";
  EXPECT_THAT(Must(ReadStages(start + "}")).post_processors,
              ElementsAre(VariantWith<post_processor_spec::Bert>(
                  FieldsAre(FieldsAre("a", 0), FieldsAre("b", 1)))));
  EXPECT_THAT(Must(ReadStages(start + R"(, "trim_offsets": true, "add_prefix_space": false})"))
                  .post_processors,
              ElementsAre(VariantWith<post_processor_spec::Roberta>(FieldsAre(_, _, true, false))));
}

TEST(JsonStages, ExpandsATemplatesSpecialTokens) {
  using Kind = FrameItem::Kind;
  const auto spec = Must(ReadStages(Template("end")));
  EXPECT_THAT(std::get<post_processor_spec::Template>(spec.post_processors.at(0)).single,
              ElementsAre(FieldsAre(Kind::kFirst, 0, _, _), FieldsAre(Kind::kSpecial, 3, 1, "b"),
                          FieldsAre(Kind::kSpecial, 3, 0, "a")));
  EXPECT_THAT(ReadStages(Template("other")),
              IsInvalid(R"(post_processor.single[1]: token "other")"));
  EXPECT_THAT(ReadStages(Template("odd")),
              IsInvalid("special_tokens.odd: its ids and tokens differ"));
}

TEST(JsonStages, NamesTheUnknownAndTheMalformed) {
  EXPECT_THAT(
      ReadStages(
          R"("decoder": {"type": "Sequence", "decoders": [{"type": "Fuse"}, {"type": "New"}]})"),
      IsInvalid(R"(decoder.decoders[1]: type "New" is not supported)"));
  EXPECT_THAT(ReadStages(R"("pre_tokenizer": {"type": "Digits"})"),
              IsInvalid("pre_tokenizer.individual_digits: expected true or false, found nothing"));
  EXPECT_THAT(ReadStages(R"("pre_tokenizer": {"type": "Punctuation", "behavior": "Kept"})"),
              IsInvalid(R"(pre_tokenizer.behavior: "Kept" is not supported)"));
  EXPECT_THAT(ReadStages(R"("pre_tokenizer": {"type": "CharDelimiterSplit", "delimiter": "ab"})"),
              IsInvalid("expected one character"));
}

TEST(JsonStages, BoundsTheNestingOfSequences) {
  std::string open;
  std::string close;
  for (int i = 0; i < 10'000; ++i) {
    open += R"({"normalizers": [)";
    close += "]}";
  }
  EXPECT_THAT(ReadStages(R"("normalizer": )" + open + close), IsInvalid("nested over 64 deep"));
}

}  // namespace
}  // namespace tokenfeed
