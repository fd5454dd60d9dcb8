#include "core/tokenizer/normalizers/precompiled.h"

#include "core/text/layered_text.h"
#include "core/tokenizer/batch_encoder.h"
#include "tests/core/tokenizer/normalizers/normalized.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

Normalized Apply(std::string_view text) {
  const std::string charsmap = MakeCharsmap({{"\x01", ""},
                                             {"\n", " "},
                                             {"\r", " "},
                                             {"ａ", "a"},
                                             {"ａ\u0301", "á"},
                                             {"e\u0301", "é"},
                                             {"…", "..."},
                                             {"\u1100\u1161", "가"},
                                             {"xy", "z"}});
  return Normalize(normalizer_spec::Precompiled{charsmap}, text);
}

TEST(PrecompiledTest, AShortGraphemeGoesWholeByItsShortestKey) {
  EXPECT_EQ(Apply("e\u0301\u0323!"), (Normalized{"é!", {0, 3}}));
  EXPECT_EQ(Apply("ａ\u0301!"), (Normalized{"a!", {0, 2}}));
  EXPECT_EQ(Apply("\r\n\n\r!"), (Normalized{"   !", {0, 2, 3, 4}}));
}

TEST(PrecompiledTest, ALongGraphemeGoesCharacterByCharacter) {
  EXPECT_EQ(Apply("ａ\u0301\u0323").text, "a\u0301\u0323");
  EXPECT_EQ(Apply("\u1100\u1161").text, "\u1100\u1161");
}

TEST(PrecompiledTest, NoKeySpansGraphemes) { EXPECT_EQ(Apply("xy").text, "xy"); }

TEST(PrecompiledTest, AnExpansionTakesSourcesByPosition) {
  EXPECT_EQ(Apply("…!"), (Normalized{"...!", {0, 0, 0, 1}}));
  EXPECT_EQ(Apply("…\u0301!"), (Normalized{"...!", {0, 1, 1, 2}}));
  EXPECT_EQ(Apply("…\x01\x01!"), (Normalized{"...!", {0, 0, 1, 3}}));
}

TEST(PrecompiledTest, AnExpansionOfTheSameSizeStillCoversItsCharacter) {
  LayeredText text;
  text.Reset("ß", /*tracked=*/true);
  Rewriter rewriter = text.Begin();
  ASSERT_OK(Must(MakePrecompiled({MakeCharsmap({{"ß", "ss"}})}))->Apply(rewriter, false));
  text.Commit(rewriter);
  std::vector<Span> spans = {{0, 1}, {1, 2}};
  text.MapBack(spans);
  EXPECT_THAT(spans, testing::Each(Span{0, 2}));
}

TEST(PrecompiledTest, DeletingLeadingCharactersShiftsEverySource) {
  EXPECT_EQ(Apply("é\x01中!"), (Normalized{"é中!", {0, 2, 3}}));
  EXPECT_EQ(Apply("\x01\x01é\x01中!"), (Normalized{"é中!", {0, 2, 3}}));
  EXPECT_TRUE(Must(MakePrecompiled({MakeCharsmap({{"\x01", ""}})}))->ShiftsSources());
  EXPECT_FALSE(Must(MakePrecompiled({MakeCharsmap({{"\x01", " "}})}))->ShiftsSources());
}

TEST(PrecompiledTest, TheShiftReachesTheEndOfATextWithSeams) {
  TokenizerSpec spec{.normalizers = {normalizer_spec::Precompiled{MakeCharsmap({{"\x01", ""}})}},
                     .pre_tokenizers = {pre_tokenizer_spec::WhitespaceSplit{}},
                     .model = model_spec::WordLevel{"?"}};
  ASSERT_OK(spec.vocabulary.Add("?", 0));
  std::string text = "\x01";
  while (text.size() < 300'000) text += " the";
  BatchEncoder encoder(Must(Tokenizer::Create(std::move(spec))), 1, 1 << 20);
  InlineExecutor executor;
  const auto results = Must(encoder.Encode(std::vector<Input>{text}, {.offsets = true}, executor));
  EXPECT_EQ(results[0].value().columns->offsets.back().end, text.size() - 1);
}

TEST(PrecompiledTest, AnEmptyCharsmapChangesNothing) {
  EXPECT_EQ(Normalize(normalizer_spec::Precompiled{}, "ａ\n"), (Normalized{"ａ\n", {0, 1}}));
}

}  // namespace
}  // namespace tokenfeed
