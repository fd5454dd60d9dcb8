#include "core/formats/marian.h"

#include "tests/core/formats/reading.h"
#include "tests/core/formats/sentencepiece_model.h"

namespace tokenfeed {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Marian, TakesPiecesFromTheModelAndIdsFromTheVocabulary) {
  const std::map<std::string, std::string> files = {
      {"source.spm", ModelOf({{"▁"}, {"▁a"}, {"lost"}}, kUnigram)},
      {"target.spm", "not read"},
      {"vocab.json",
       R"({"</s>": 0, "<unk>": 1, "z": 2, ">>fr<<": 3, "▁a": 4, "▁": 5, "<pad>": 6})"},
      {"config.json", R"({"model_type": "marian"})"}};
  EXPECT_THAT(IdsIn(files, ">>fr<< a z zz"), ElementsAre(3, 4, 5, 2, 5, 1, 0));
  EXPECT_THAT(Must(ReadFolder(files)).warnings, ElementsAre(HasSubstr("1 pieces are not in")));
}

}  // namespace
}  // namespace tokenfeed
