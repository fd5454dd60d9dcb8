#include "core/formats/family.h"

#include "tests/core/formats/reading.h"
#include "tests/core/formats/sentencepiece_model.h"

namespace tokenfeed {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Family, IsKnownByClassOrModelType) {
  EXPECT_EQ(FamilyOfClass("MT5TokenizerFast")->name(), "T5");
  EXPECT_EQ(FamilyOfClass("BartTokenizer"), FamilyOfModelType("roberta"));
  EXPECT_EQ(FamilyOfClass("PreTrainedTokenizerFast"), nullptr);
  EXPECT_EQ(FamilyOfClass("Tokenizer"), nullptr);
  EXPECT_EQ(FamilyOfModelType(""), nullptr);
}

TEST(Family, TheClassWinsOverTheModelType) {
  const auto ids = [](const char* config, const char* model_config) {
    return IdsIn({{"spiece.model", ModelOf({{"▁a"}}, kUnigram)},
                  {"tokenizer_config.json", config},
                  {"config.json", model_config}},
                 "a");
  };
  EXPECT_THAT(ids("{}", R"({"model_type": "xlm-roberta"})"), ElementsAre(0, 4, 2));
  EXPECT_THAT(ids("{}", R"({"model_type": "xlm-roberta", "tokenizer_class": "T5Tokenizer"})"),
              ElementsAre(3, 2));
  EXPECT_THAT(
      ids(R"({"tokenizer_class": "LlamaTokenizer"})", R"({"tokenizer_class": "T5Tokenizer"})"),
      ElementsAre(1, 3));
  EXPECT_THAT(ids("{}", "{}"), ElementsAre(3));
}

TEST(Family, AClassThatIsUnknownOrOfAnotherFormatGetsAWarning) {
  const auto warnings = [](const std::string& name) {
    return Must(ReadFolder({{"spiece.model", ModelOf({{"▁a"}}, kUnigram)},
                            {"tokenizer_config.json", R"({"tokenizer_class": )" + name + "}"}}))
        .warnings;
  };
  for (const char* name : {R"("NewTokenizer")", R"("BertTokenizer")"}) {
    EXPECT_THAT(warnings(name), ElementsAre(AllOf(HasSubstr(name), HasSubstr("save_pretrained"))));
  }
  EXPECT_THAT(warnings("null"), IsEmpty());
}

}  // namespace
}  // namespace tokenfeed
