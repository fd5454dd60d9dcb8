#include "core/tokenizer/batch_encoder.h"

#include <array>
#include <optional>
#include <random>
#include <thread>

#include "tests/core/scripted_work.h"
#include "tests/core/solo_encoder.h"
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
  EXPECT_OK(SoloEncoder(*tokenizer, 0).Encode(text, kEverything, wanted));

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

// Every column of every input, in a form that can be compared.
std::string Describe(BatchEncoder& encoder, std::span<const Input> inputs) {
  InlineExecutor executor;
  std::string text;
  for (const auto& result : Must(encoder.Encode(inputs, kEverything, executor))) {
    const TokenColumns& columns = *result.value().columns;
    for (uint32_t i = result->first.start; i < std::max(result->first.end, result->second.end);
         ++i) {
      absl::StrAppendFormat(&text, "%d %s %d-%d %d %d, ", columns.ids[i], columns.tokens[i],
                            columns.offsets[i].start, columns.offsets[i].end, columns.word_ids[i],
                            columns.loss_mask[i]);
    }
  }
  return text;
}

std::vector<Input> InputsOfEveryKind() {
  return {"ab <s> baab éa", TextPair{"abababababababababab a", "b<s>"}, Words{{"a", "bbbbbb"}},
          Segments{{{"ba ", true}, {"a<s>b", false, true}}}, TokenIds{{1, 2}}};
}

TEST(BatchEncoderTest, AnExceptionAtAnyPointLeavesNoTrace) {
  for (const auto make_spec : {SentencePieceStyle, ByteLevelStyle}) {
    const auto tokenizer = Compile(make_spec());
    const std::vector<Input> inputs = InputsOfEveryKind();
    BatchEncoder untouched(tokenizer, 1, 0);
    const std::string wanted = Describe(untouched, inputs);

    TestAccount account;
    std::optional<BatchEncoder> encoder(std::in_place, tokenizer, 1, 0);
    const auto work = [&] {
      {
        // A new one has to allocate all its working memory.
        const WorkContext::Scope outside(nullptr);
        encoder.emplace(tokenizer, 1, 0);
      }
      Describe(*encoder, inputs);
    };
    EXPECT_GT(
        FailAtEveryPoint(account, work, [&] { EXPECT_EQ(Describe(*encoder, inputs), wanted); }),
        50);
    encoder.reset();
    EXPECT_EQ(account.held, 0);
  }
}

TEST(BatchEncoderTest, OtherCallsRunWhileASliceIsPaused) {
  BatchEncoder encoder(Compile(ByteLevelStyle()), 1, 0);
  const std::vector<Input> inputs = InputsOfEveryKind();
  const std::vector<Input> other = {"bb aaa b ba"};
  const std::string wanted = Describe(encoder, inputs);
  const std::string other_wanted = Describe(encoder, other);

  const ScriptedWork outer([&](size_t /*checkpoint*/) {
    const ScriptedWork inner(
        [&](size_t /*checkpoint*/) { return Describe(encoder, other) == other_wanted; });
    return Describe(encoder, other) == other_wanted;
  });
  EXPECT_EQ(Describe(encoder, inputs), wanted);
  EXPECT_GT(outer.checkpoints(), 20);
}

TEST(BatchEncoderTest, ManyThreadsShareCachesThatAreTooSmallAndAreReplaced) {
  BatchEncoder encoder(Compile(ByteLevelStyle()), 2, 0);
  const std::string text = LongText().substr(0, 2000);
  const std::vector<Input> inputs = {std::string_view(text).substr(0, text.rfind(' '))};
  const std::string wanted = Describe(encoder, inputs);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const ScriptedWork work([&](size_t checkpoint) {
        if (checkpoint % 100 == 99) encoder.ResizeCaches(0);
        std::this_thread::yield();
        return true;
      });
      for (int round = 0; round < 5; ++round) EXPECT_EQ(Describe(encoder, inputs), wanted);
    });
  }
}

TEST(BatchEncoderTest, KeepsNoMemoryForATextThatGrewLarge) {
  TokenizerSpec spec = ByteLevelStyle();
  spec.normalizers = {normalizer_spec::Replace{{"a"}, std::string(200, ' ')}};
  TestAccount account;
  BatchEncoder encoder(Compile(std::move(spec)), 1, 0);
  const auto held_after = [&](const std::string& text) {
    const ScriptedWork work(ScriptedWork::GoOn, &account);
    InlineExecutor executor;
    EXPECT_OK(encoder.Encode(std::vector<Input>{text}, {}, executor));
    return account.held.load();
  };
  EXPECT_GT(held_after(std::string(100, 'a')), 0);
  EXPECT_EQ(held_after(std::string(3000, 'a')), 0);
}

}  // namespace
}  // namespace tokenfeed
