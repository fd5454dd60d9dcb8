#include "core/chunking/chunker.h"

#include <array>
#include <random>

#include "core/chunking/breaks.h"
#include "core/formats/load.h"
#include "core/tokenizer/encoder.h"
#include "core/tokenizer/word_encoder.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

class Chunking : public testing::TestWithParam<const char*> {
 protected:
  absl::StatusOr<std::vector<TextChunk>> Cut(std::string_view text,
                                             const ChunkingOptions& options) {
    TF_ASSIGN_OR_RETURN(const Chunker chunker, Chunker::Create(options, *tokenizer_, encoder_));
    return chunker.Cut(text, encoder_);
  }

  uint32_t Count(const std::string& text, bool add_special_tokens) {
    TokenColumns columns;
    return Must(encoder_.Encode(text, {.add_special_tokens = add_special_tokens}, columns))
        .length();
  }

  Chunking() { encoder_.UseCaches(caches_); }

  WordCaches caches_{1 << 16};
  std::shared_ptr<const Tokenizer> tokenizer_ = Must(LoadTokenizer(Fixture(GetParam())));
  Encoder encoder_{*tokenizer_};
};

TEST_P(Chunking, EveryChunkFitsAndOnlyWhiteSpaceIsLeftOut) {
  constexpr auto kPieces =
      std::to_array<const char*>({"the", " cat", "incomprehensible", ". ", "\n", "\n\n", "    ",
                                  "中", "。", "🙂", "e\u0301", "\x01", "[SEP]", "1234567"});
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::string text;
    for (size_t count = random() % 200; count > 0; --count)
      text += kPieces[random() % kPieces.size()];
    ChunkingOptions options{.max_tokens = static_cast<uint32_t>(12 + random() % 40),
                            .prefix = round % 2 == 0 ? "" : "to "};
    if (round % 3 == 0) options.overlap_tokens = random() % (options.max_tokens / 2);
    SCOPED_TRACE(round);
    size_t covered = 0;
    for (const auto& [span, tokens] : Must(Cut(text, options))) {
      EXPECT_EQ(tokens, Count(options.prefix + text.substr(span.start, span.size()), true));
      EXPECT_LE(tokens, options.max_tokens);
      EXPECT_LE(span.start, chunking::SkipSpace(text, covered));
      EXPECT_EQ(chunking::SkipSpace(text, span.start), span.start);
      EXPECT_EQ(chunking::SkipSpaceBack(text, span.end), span.end);
      if (span.start < covered) {
        EXPECT_LE(Count(text.substr(span.start, covered - span.start), false),
                  options.overlap_tokens);
      }
      EXPECT_LT(std::exchange(covered, span.end), span.end);
    }
    EXPECT_EQ(chunking::SkipSpace(text, covered), text.size());
  }
}

TEST_P(Chunking, ALongPrefixDoesNotLeaveAllTheRoomToTheOverlap) {
  std::string words;
  while (words.size() < 2000) words += " a";
  const auto chunks =
      Must(Cut(words, {.max_tokens = 100, .overlap_tokens = 49, .prefix = words.substr(0, 110)}));
  EXPECT_LT(chunks.size(), 60);
}

TEST_P(Chunking, OptionsThatLeaveNoRoomAndBadTextsAreRefused) {
  EXPECT_THAT(Cut("a", {}), IsInvalid("max_tokens is required"));
  EXPECT_THAT(Cut("a", {.max_tokens = 8, .overlap_tokens = 4}), IsInvalid("less than half"));
  EXPECT_THAT(Cut("a", {.max_tokens = 3, .prefix = "a b c d"}),
              IsInvalid("the prefix and the special tokens alone"));
  EXPECT_THAT(Cut("\xFF", {.max_tokens = 8}), IsInvalid("UTF-8"));
}

INSTANTIATE_TEST_SUITE_P(Fixtures, Chunking, testing::Values("byte_bpe", "wordpiece"));

}  // namespace
}  // namespace tokenfeed
