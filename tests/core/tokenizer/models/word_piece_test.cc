#include "tests/core/tokenizer/specs.h"

namespace tokenfeed {
namespace {

using ::testing::ElementsAre;

TEST(WordPieceTest, TakesTheLongestPiecesOrNone) {
  const auto tokenizer = Compile({.vocabulary = VocabularyOf({"[UNK]", "a", "aé", "##é", "##b"}),
                                  .model = model_spec::WordPiece{.max_input_chars_per_word = 4}});
  EXPECT_THAT(Tokens(*tokenizer, "aééb"), ElementsAre("aé@0-2", "##é@2-3", "##b@3-4"));
  EXPECT_THAT(Tokens(*tokenizer, "aéa"), ElementsAre("[UNK]@0-3"));
  EXPECT_THAT(Tokens(*tokenizer, "abbbb"), ElementsAre("[UNK]@0-5"));
}

}  // namespace
}  // namespace tokenfeed
