#include "core/tokenizer/word_encoder.h"

#include <array>
#include <memory>
#include <random>

#include "tests/core/scripted_work.h"
#include "tests/core/tokenizer/specs.h"
#include "tests/support/random_text.h"

namespace tokenfeed {
namespace {

// Words of all sizes, many of them repeated, through caches that must forget and ones that need
// not.
TEST(WordEncoderTest, GivesWhatTheModelGivesAtAnyCacheSize) {
  const std::string zero(1, '\0');
  const auto tokenizer = Compile(
      BpeSpec({"a", "b", "é", zero}, {{"a", "a"}, {"aa", "aa"}, {"é", "b"}, {"aaaa", "aaaa"}}));
  const SpelledModel& model = tokenizer->pipeline().model;
  const std::array<std::string_view, 6> fragments = {"a", "b", "é", zero, "aaaaaaaa", "éb"};
  for (const size_t cache_bytes : {0, 20'000, 4'000'000}) {
    std::mt19937 random(1);
    WordCaches caches(cache_bytes);
    WordEncoder encoder(model);
    encoder.UseCaches(caches);
    for (int round = 0; round < 30; ++round) {
      std::string text;
      WordQueue words;
      TokenColumns wanted;
      SpelledModel::Scratch scratch;
      Buffer<Piece> pieces;
      for (int32_t i = 0; i < 20 * round; ++i) {
        const std::string word = RandomText(random, fragments, i % 50 == 7 ? 150 : 1 + i % 6);
        const uint32_t start = text.size();
        words.words.push_back({start, static_cast<uint32_t>((text += word).size())});
        words.numbers.push_back(3 + i);
        ASSERT_OK(model.Split(word, {}, scratch, pieces));
        TokenSink{&wanted.ids, &wanted.offsets, &wanted.word_ids}.Append(pieces, start, 3 + i);
      }

      const std::vector<char> exact(text.begin(), text.end());  // So that ASan sees any overread.
      TokenColumns ours;
      Buffer<TokenId> ids_alone;
      ASSERT_OK(encoder.Encode({exact.data(), exact.size()}, words,
                               {&ours.ids, &ours.offsets, &ours.word_ids}));
      ASSERT_OK(encoder.Encode(text, words, {&ids_alone}));
      ASSERT_TRUE(std::ranges::equal(ours.ids, wanted.ids));
      ASSERT_TRUE(std::ranges::equal(ids_alone, wanted.ids));
      ASSERT_TRUE(std::ranges::equal(ours.offsets, wanted.offsets));
      ASSERT_TRUE(std::ranges::equal(ours.word_ids, wanted.word_ids));
    }
    EXPECT_TRUE(cache_bytes < 1'000'000 || encoder.misses() < encoder.lookups() / 4);
  }
}

TEST(WordEncoderTest, AWordThatOneEncoderHasSplitIsNotSplitByAnother) {
  const auto tokenizer = Compile(BpeSpec({"a", "b"}, {{"a", "b"}}));
  const std::string text = "ba" + std::string(40, 'b');
  WordQueue queue;
  queue.words.push_back({0, 2});
  queue.words.push_back({2, 42});
  WordCaches caches(1 << 16);
  for (const uint64_t misses : {2, 0}) {
    WordEncoder encoder(tokenizer->pipeline().model);
    encoder.UseCaches(caches);
    Buffer<TokenId> ids;
    ASSERT_OK(encoder.Encode(text, queue, {&ids}));
    EXPECT_EQ(ids.size(), 42);
    EXPECT_EQ(encoder.misses(), misses);
  }
}

}  // namespace
}  // namespace tokenfeed
