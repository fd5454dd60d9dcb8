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

TEST(WordEncoderTest, ItsCachesMayBeReplacedAtEveryCheckpoint) {
  const auto tokenizer = Compile(BpeSpec({"a", "b"}, {{"a", "b"}}));
  std::string text;
  WordQueue words;
  std::vector<TokenId> wanted;
  for (uint32_t i = 0; i < 1000; ++i) {
    text += i % 3 == 0 ? "ab" : "ba";
    words.words.push_back({2 * i, 2 * i + 2});
    wanted.push_back(i % 3 == 0 ? 2 : 1);
    if (i % 3 != 0) wanted.push_back(0);
  }
  WordEncoder encoder(tokenizer->pipeline().model);
  std::vector<std::unique_ptr<WordCaches>> all;
  const auto replace = [&](size_t /*checkpoint*/) {
    // The next holder of the old ones puts other tokens there.
    for (const char* word : {"ab", "ba"}) {
      if (!all.empty())
        all.back()->short_words.Insert(ShortWordCache::KeyOf(word), {{{9, {0, 2}}}});
    }
    encoder.UseCaches(*all.emplace_back(std::make_unique<WordCaches>(0)));
    return true;
  };
  replace(0);
  Buffer<TokenId> ids;
  const ScriptedWork work(replace);
  ASSERT_OK(encoder.Encode(text, words, {&ids}));
  EXPECT_TRUE(std::ranges::equal(ids, wanted));
}

}  // namespace
}  // namespace tokenfeed
