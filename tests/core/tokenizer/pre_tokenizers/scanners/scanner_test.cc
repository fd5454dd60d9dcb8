// Each scanner against its pattern in Oniguruma, and its bit algebra against its scalar twin.

#include <array>
#include <random>

#include "core/tokenizer/pre_tokenizers/scalar_splitters.h"
#include "core/tokenizer/pre_tokenizers/scanners/families.h"
#include "tests/core/tokenizer/pre_tokenizers/words.h"
#include "tests/support/random_text.h"
#include "tests/support/vector_targets.h"

namespace tokenfeed::scanners {
namespace {

// A character of each kind that any of the patterns tells apart.
constexpr std::array<std::string_view, 15> kKinds = {
    "s", "S", "é", "語", "\u0301", "1", "٣", " ", "\t", "\n", "\u00A0", "'", "/", "。", "\x01"};
constexpr std::array<std::string_view, 34> kFragments = {
    "the", " the", "The", "HTML", "é",   "É",  "ǅ",  "語文", "\u0301", "क", "ि",  "1",
    "123", "٣",    " ",   " ",    "   ", "\t", "\n", "\r\n", "\u00A0", "'", "'s", "'LL",
    "'re", "'ſ",   "/",   ".",    "。",  "🙂", "$",  "\x01", "\u200B", "𝐀"};

struct Family {
  const char* name;
  std::unique_ptr<const Scanner> (*recognize)(std::string_view);
  std::string regex;
};

std::string Cl100k(const std::string& digits, const std::string& ending) {
  return R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|)" + digits +
         R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|)" + ending + R"(\s*[\r\n]+|\s+(?!\S)|\s+)";
}

std::string O200k(const std::string& digits, const std::string& contractions) {
  const std::string lead = R"([^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}])";
  const std::string lower = R"([\p{Ll}\p{Lm}\p{Lo}\p{M}])";
  return lead + "*" + lower + "+" + contractions + "|" + lead + "+" + lower + "*" + contractions +
         "|" + digits + R"(| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
}

class ScannerTest : public testing::TestWithParam<Family> {
 protected:
  void SetUp() override { ASSERT_NE(scanner_, nullptr); }

  std::unique_ptr<const Scanner> scanner_ = GetParam().recognize(GetParam().regex);
  std::unique_ptr<const Splitter> oracle_ = Must(MakePatternSplitter({{GetParam().regex, true}}));
};

TEST_P(ScannerTest, AgreesOnEveryShortTextAtABlocksEdge) {
  size_t count = 0;
  ForEachText(kKinds, 4, [&](const std::string& ending) {
    const std::string text = std::string(58 + count++ % 7, 'x').append(ending);
    const std::string wanted = WordsOf(*oracle_, text);
    ASSERT_EQ(ScalarWordsOf(*scanner_, text), wanted);
    ASSERT_EQ(WordsOf(*scanner_, text), wanted);
  });
}

TEST_P(ScannerTest, AgreesOnRandomTextWithEveryInstructionSet) {
  std::mt19937 random(1);
  ForEachVectorTarget([&] {
    for (int round = 0; round < 400; ++round) {
      // Hard cases hide mistakes near them, so most texts have few kinds of character.
      std::array fragments = kFragments;
      std::ranges::shuffle(fragments, random);
      const std::string text = RandomText(random, std::span(fragments).first(2 + round % 9), 150);
      const std::string wanted = WordsOf(*oracle_, text);
      ASSERT_EQ(ScalarWordsOf(*scanner_, text), wanted);
      ASSERT_EQ(WordsOf(*scanner_, text), wanted);
    }
  });
}

TEST_P(ScannerTest, APatternThatSaysSomethingElseIsNotRecognised) {
  EXPECT_EQ(GetParam().recognize(GetParam().regex + "x"), nullptr);
}

INSTANTIATE_TEST_SUITE_P(
    , ScannerTest,
    testing::Values(
        Family{"Gpt2", RecognizeGpt2, std::string(kGpt2Pattern)},
        Family{"Llama3", RecognizeCl100k, Cl100k(R"(\p{N}{1,3})", "")},
        Family{"Qwen", RecognizeCl100k, Cl100k(R"(\p{N})", "")},
        Family{"Cl100k", RecognizeCl100k, Cl100k(R"(\p{N}{1,2})", R"(\s+\z|)")},
        Family{"O200k", RecognizeO200k, O200k(R"(\p{N}{1,3})", "(?i:'s|'t|'re|'ve|'m|'ll|'d)?")},
        Family{"Tekken", RecognizeO200k, O200k(R"(\p{N})", "")},
        Family{"DeepSeek", RecognizeDeepSeek,
               R"([!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?)"
               R"([\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)"},
        Family{"DigitGroups", RecognizeDigitGroups, R"(\p{N}{1,3})"}),
    [](const auto& family) { return family.param.name; });

}  // namespace
}  // namespace tokenfeed::scanners
