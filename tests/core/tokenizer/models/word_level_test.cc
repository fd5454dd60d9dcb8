#include "tests/core/tokenizer/specs.h"

namespace tokenfeed {
namespace {

TEST(WordLevelTest, AWordIsOneTokenOrUnknown) {
  const auto tokenizer = Compile({.pre_tokenizers = {pre_tokenizer_spec::WhitespaceSplit{}},
                                  .vocabulary = VocabularyOf({"?", "one"}),
                                  .model = model_spec::WordLevel{"?"}});
  EXPECT_THAT(Tokens(*tokenizer, "one ones"), testing::ElementsAre("one@0-3", "?@4-8"));
}

}  // namespace
}  // namespace tokenfeed
