#include "core/tokenizer/models/tie_breaker.h"

#include <array>
#include <random>

#include "tests/core/tokenizer/specs.h"
#include "tests/support/random_text.h"

namespace tokenfeed {
namespace {

// Its scores are often equal, or closer than floats can tell once they add up.
std::shared_ptr<const Tokenizer> SentencePieceOf(const Strings& matched, bool byte_fallback,
                                                 double scale, std::mt19937& random) {
  Strings tokens = matched;
  tokens.emplace_back("<unk>");
  if (byte_fallback) tokens = WithByteTokens(tokens);
  model_spec::Unigram model{.unk_id = matched.size(), .byte_fallback = byte_fallback};
  model_spec::Unigram::SentencePiece rules{.unknown_score = static_cast<float>(-30.1 * scale)};
  for (size_t id = 0; id < tokens.size(); ++id) {
    const auto steps = static_cast<double>(1 + random() % 3);
    model.scores.push_back(-scale * 3.3 * steps - 0.001 * static_cast<double>(random() % 9));
    rules.matched.push_back(id < matched.size());
  }
  model.sentencepiece = rules;
  return Compile({.normalizers = {normalizer_spec::Replace{{" "}, "▁"}},
                  .vocabulary = VocabularyOf(tokens),
                  .model = std::move(model)});
}

TEST(TieBreakerTest, GivesWhatTheModelGivesForTheWholeText) {
  const Strings matched = {"▁", "a", "b", "aa", "ab", "ba", "aaa", "▁a", "▁ab", "xa", "é"};
  const std::string long_word(70, 'a');
  const std::array<std::string_view, 12> parts = {" ", " ",  " ", "a", "a", "b",
                                                  "x", "中", "é", "▁", "€", long_word};
  std::mt19937 random(1);
  for (int round = 0; round < 24; ++round) {
    // The larger scales pass the sum at which SentencePiece counts from 0 again.
    const double scale = std::array{1, 10, 1000}[round % 3];
    const auto tokenizer = SentencePieceOf(matched, round % 2 == 0, scale, random);
    const SpelledModel& model = tokenizer->pipeline().model;
    ASSERT_NE(model.tie_breaker(), nullptr);
    const std::string text = RandomText(random, std::span(parts).first(9 + round % 4), 8000);

    SpelledModel::Scratch scratch;
    Buffer<Piece> wanted;
    ASSERT_OK(model.Split(text, {}, scratch, wanted));
    TokenColumns ours;
    ASSERT_OK(SoloEncoder(*tokenizer, 1 << 16)
                  .Encode(std::string_view(text),
                          {.offset_unit = OffsetUnit::kUtf8Bytes, .offsets = true}, ours));
    ASSERT_TRUE(std::ranges::equal(ours.ids, wanted, {}, {}, &Piece::id)) << round;
    ASSERT_TRUE(std::ranges::equal(ours.offsets, wanted, {}, {}, &Piece::span)) << round;
  }
}

TEST(TieBreakerTest, AShortFragmentWithOneSplitIsNotInDoubt) {
  std::mt19937 random(1);
  const auto tokenizer = SentencePieceOf({"▁", "a", "aa"}, false, 1, random);
  const auto proposed = [&](std::string_view fragment) {
    ModelScratch scratch;
    Buffer<Piece> pieces;
    EXPECT_OK(tokenizer->pipeline().model.tie_breaker()->Propose(fragment, scratch, pieces));
    return std::vector(pieces.begin(), pieces.end());
  };
  EXPECT_THAT(proposed(" a"), testing::ElementsAre(Piece{0, {0, 1}}, Piece{1, {1, 2}}));
  EXPECT_THAT(proposed(std::string(70, 'a')), testing::ElementsAre(Piece{kNoToken, {0, 70}}));
}

TEST(TieBreakerTest, AModelWithATokenAcrossASpaceHasNone) {
  std::mt19937 random(1);
  const auto tokenizer = SentencePieceOf({"▁", "a", "a▁a"}, false, 1, random);
  EXPECT_EQ(tokenizer->pipeline().model.tie_breaker(), nullptr);
}

}  // namespace
}  // namespace tokenfeed
