#include "core/tokenizer/batch_encoder.h"

#include <array>
#include <random>
#include <thread>

#include "tests/core/tokenizer/specs.h"
#include "tests/support/random_text.h"

namespace tokenfeed {
namespace {

constexpr EncodeOptions kEverything{
    .offsets = true, .word_ids = true, .tokens = true, .loss_mask = true};

class ThreadPerSlice final : public Executor {
 public:
  absl::Status ForEach(size_t count, absl::FunctionRef<void(size_t)> slice) override {
    most_slices = std::max(most_slices, count);
    std::vector<std::jthread> threads(count);
    for (size_t i = 0; i < count; ++i) threads[i] = std::jthread(slice, i);
    return absl::OkStatus();
  }

  size_t most_slices = 0;
};

TokenizerSpec SentencePieceStyle() {
  TokenizerSpec spec = BpeSpec(WithByteTokens({"▁", "a", "b"}),
                               {{"▁", "a"}, {"▁", "▁"}, {"a", "b"}}, {.byte_fallback = true});
  spec.added_tokens = {{.content = "<s>", .rstrip = true}};
  spec.normalizers = {normalizer_spec::Prepend{"▁"}, normalizer_spec::Replace{{" "}, "▁"}};
  return spec;
}

TokenizerSpec ByteLevelStyle() {
  TokenizerSpec spec = BpeSpec({"Ġ", "a", "b", "Ã", "©"}, {{"Ġ", "a"}, {"a", "b"}});
  spec.pre_tokenizers = {pre_tokenizer_spec::ByteLevel{true}};
  spec.post_processors = {post_processor_spec::ByteLevel{}};
  return spec;
}

TokenizerSpec WithATokenAcrossSeams() {
  TokenizerSpec spec = ByteLevelStyle();
  spec.added_tokens = {{"b a"}};
  return spec;
}

std::string LongText() {
  constexpr std::array<std::string_view, 5> kFragments = {"ab ab", " ", "é", "<s>", "a"};
  std::mt19937 random(1);
  std::string text;
  while (text.size() < 300'000) text += RandomText(random, kFragments, 100);
  return text;
}

// Returns the number of slices.
size_t ExpectSameAsInOnePiece(TokenizerSpec spec) {
  const auto tokenizer = Compile(std::move(spec));
  const std::string text = LongText();
  TokenColumns wanted;
  EXPECT_OK(Encoder(*tokenizer, 0).Encode(text, kEverything, wanted));

  ThreadPerSlice executor;
  const auto results = Must(
      BatchEncoder(tokenizer, 2, 1 << 20).Encode(std::vector<Input>{text}, kEverything, executor));
  const TokenColumns& ours = *results[0].value().columns;
  EXPECT_EQ(results[0]->first.size(), wanted.ids.size());
  EXPECT_TRUE(std::ranges::equal(ours.ids, wanted.ids));
  EXPECT_TRUE(std::ranges::equal(ours.offsets, wanted.offsets));
  EXPECT_TRUE(std::ranges::equal(ours.opening_offsets, wanted.opening_offsets));
  EXPECT_TRUE(std::ranges::equal(ours.word_ids, wanted.word_ids));
  EXPECT_TRUE(std::ranges::equal(ours.loss_mask, wanted.loss_mask));
  EXPECT_TRUE(ours.tokens.joined() == wanted.tokens.joined());
  return executor.most_slices;
}

TEST(BatchEncoderTest, ALongTextIsCutAtSeamsWhereThatChangesNothing) {
  EXPECT_GT(ExpectSameAsInOnePiece(SentencePieceStyle()), 1);
  EXPECT_GT(ExpectSameAsInOnePiece(ByteLevelStyle()), 1);
  EXPECT_EQ(ExpectSameAsInOnePiece(WithATokenAcrossSeams()), 1);
}

TEST(BatchEncoderTest, ABadInputSpoilsNoOther) {
  BatchEncoder encoder(Compile(ByteLevelStyle()), 1, 1 << 20);
  const std::string text = LongText();
  const std::string bad = text + "\xFF";
  InlineExecutor executor;
  const auto results =
      Must(encoder.Encode(std::vector<Input>{"a", "\xFF", bad, "ab"}, {}, executor));
  EXPECT_EQ(results[0].value().length(), 1);
  EXPECT_THAT(results[1], IsInvalid("UTF-8 at byte 0"));
  EXPECT_THAT(results[2], IsInvalid(std::to_string(text.size()).c_str()));
  EXPECT_EQ(results[3].value().length(), 2);
}

TEST(BatchEncoderTest, TheVocabularysWordsAreCachedFromTheStart) {
  BatchEncoder encoder(Compile(ByteLevelStyle()), 2, 1 << 20);
  InlineExecutor executor;
  ASSERT_OK(encoder.Encode(std::vector<Input>{" a bab", " bab"}, {}, executor));
  EXPECT_EQ(encoder.counters().words, 3);
  EXPECT_EQ(encoder.counters().cache_misses, 1);
}

}  // namespace
}  // namespace tokenfeed
