#include "core/tokenizer/pre_tokenizers/pre_tokenizer.h"

#include "tests/core/tokenizer/specs.h"

namespace tokenfeed {
namespace {

namespace spec = pre_tokenizer_spec;
using ::testing::ElementsAre;

// A Unigram model that knows nothing shows each word as it was given it.
Strings WordsAfter(std::vector<PreTokenizerSpec> steps, std::string_view text) {
  return Tokens(*Compile({.added_tokens = {{"<s>"}},
                          .pre_tokenizers = std::move(steps),
                          .vocabulary = VocabularyOf({"<unk>"}),
                          .model = model_spec::Unigram{{0}, 0}}),
                text);
}

TEST(PreTokenizerTest, BertAndWhitespace) {
  EXPECT_THAT(WordsAfter({spec::Bert{}}, "a_b  ?!"),
              ElementsAre("a@0-1", "_@1-2", "b@2-3", "?@5-6", "!@6-7"));
  EXPECT_THAT(WordsAfter({spec::Whitespace{}}, "a_b  ?!"), ElementsAre("a_b@0-3", "?!@5-7"));
}

TEST(PreTokenizerTest, ByteLevelSpellsBytesAndItsPrefixSharesTheFirstCharacter) {
  EXPECT_THAT(WordsAfter({spec::ByteLevel{true}}, "é b"), ElementsAre("ĠÃ©@0-1", "Ġb@1-3"));
}

TEST(PreTokenizerTest, AStepAfterByteLevelSeesItsAlphabet) {
  // The second byte of "ò" is spelled as the number "²".
  EXPECT_THAT(WordsAfter({spec::ByteLevel{}, spec::Digits{}}, "ò"), ElementsAre("Ã@0-1", "²@0-1"));
}

TEST(PreTokenizerTest, MetaspacePrefixesByItsScheme) {
  const auto words = [](PrependScheme scheme) {
    return WordsAfter({spec::Metaspace{U'▁', scheme}}, "a b<s>c");
  };
  EXPECT_THAT(words(PrependScheme::kAlways), ElementsAre("▁a@0-1", "▁b@1-3", "<s>@3-6", "▁c@6-7"));
  EXPECT_THAT(words(PrependScheme::kFirst), ElementsAre("▁a@0-1", "▁b@1-3", "<s>@3-6", "c@6-7"));
  EXPECT_THAT(words(PrependScheme::kNever), ElementsAre("a@0-1", "▁b@1-3", "<s>@3-6", "c@6-7"));
}

TEST(PreTokenizerTest, TheFirstPrefixNeedsTheFirstCharacter) {
  const std::vector<PreTokenizerSpec> steps = {spec::WhitespaceSplit{},
                                               spec::Metaspace{U'▁', PrependScheme::kFirst}};
  EXPECT_THAT(WordsAfter(steps, "a b"), ElementsAre("▁a@0-1", "b@2-3"));
  EXPECT_THAT(WordsAfter(steps, " a"), ElementsAre("a@1-2"));
}

TEST(PreTokenizerTest, AClassOfRangesIsolatesRuns) {
  EXPECT_THAT(WordsAfter({spec::Split{{"[a-c一-龥]+", true}}}, "xya語b-"),
              ElementsAre("xy@0-2", "a語b@2-5", "-@5-6"));
}

TEST(PreTokenizerTest, ABadPatternIsRefused) {
  const std::vector<PreTokenizerSpec> steps = {spec::Split{{"[c-a]+", true}}};
  EXPECT_THAT(CompilePreTokenizers(steps), IsInvalid("[c-a]+"));
}

}  // namespace
}  // namespace tokenfeed
