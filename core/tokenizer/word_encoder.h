#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"

#include "core/tokenizer/long_word_cache.h"
#include "core/tokenizer/short_word_cache.h"
#include "core/tokenizer/spelled_model.h"
#include "core/tokenizer/token_sink.h"
#include "core/tokenizer/word_queue.h"

namespace tokenfeed {

// What one model has made of the words that it has seen. All threads share them.
struct WordCaches {
  // Together they take at most `bytes`, or a few kilobytes if that is more.
  explicit WordCaches(size_t bytes) : short_words(bytes / 2), long_words(bytes / 2) {}

  ShortWordCache short_words;
  LongWordCache long_words;
};

// Turns words into tokens, through the caches. This is the engine's inner loop, and what it waits
// for is memory. So it works on many words at a time: it copies out those in the short-word cache
// and leaves gaps for the others, which it then resolves together and fills in. Not thread-safe.
class WordEncoder {
 public:
  // `model` must outlive the encoder. UseCaches must come before Encode.
  explicit WordEncoder(const SpelledModel& model) : model_(model) {}

  // `caches` hold words of this model alone, and must last as long as Encode is called with them.
  void UseCaches(WordCaches& caches) { caches_ = &caches; }

  // Appends the tokens of the queued words of `text`, with spans of `text`.
  absl::Status Encode(std::string_view text, const WordQueue& queue, const TokenSink& sink);

  uint64_t lookups() const { return lookups_; }
  uint64_t misses() const { return misses_; }

 private:
  static constexpr size_t kBlock = 128;   // Words that are looked up together.
  static constexpr size_t kMinGaps = 96;  // Gaps that are worth filling before the end.
  static constexpr size_t kMaxGaps = kMinGaps + kBlock;
  // Filling a gap moves all the tokens after it, so it waits for no more than about this many.
  static constexpr size_t kMaxTokensAfterGap = 1 << 16;

  struct Probe {
    ShortWordCache::Key key;
    const ShortWordCache::Bucket* bucket;
  };

  struct Gap {
    uint32_t word;      // In the queue.
    uint32_t position;  // In the ids, with all gaps empty.
  };

  // What goes in a gap: a range of `pieces_`.
  struct Filling {
    uint64_t hash;
    Span range;
    uint32_t split;  // The word's index among those split, or kNotSplit.
  };
  static constexpr uint32_t kNotSplit = ~uint32_t{0};

  Probe* ProbesAt(size_t first) { return probes_[first / kBlock % 2].data(); }
  void Prepare(std::string_view text, const WordList& words, size_t first);
  template <bool kDetailed>
  void CopyHits(const WordQueue& queue, size_t first, size_t count, const TokenSink& sink);
  bool GapsAreDue(const TokenSink& sink) const;
  void LookUpGaps(std::string_view text, const WordQueue& queue);
  absl::Status SplitMisses(std::string_view text, const WordQueue& queue);
  void Remember(std::string_view word, uint64_t hash, std::span<const Piece> pieces);
  void FillGaps(const WordQueue& queue, const TokenSink& sink);

  const SpelledModel& model_;
  WordCaches* caches_ = nullptr;

  std::array<std::array<Probe, kBlock>, 2> probes_{};  // For this block and the next.
  std::array<Gap, kMaxGaps + 1> gaps_;
  std::array<Filling, kMaxGaps> fillings_;
  size_t gap_count_ = 0;
  size_t next_known_ = 0;  // The first of the queue's known words that has no filling yet.
  Buffer<Piece> pieces_;
  SpelledModel::Scratch scratch_;

  uint64_t lookups_ = 0;
  uint64_t misses_ = 0;
};

}  // namespace tokenfeed
