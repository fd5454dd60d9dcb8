#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "absl/status/status.h"

#include "core/tokenizer/pre_tokenizers/splitter.h"
#include "core/tokenizer/spelled_model.h"
#include "core/tokenizer/word_cache.h"

namespace tokenfeed {

// Where tokens go. `spans` and `words` are both set or both null.
struct TokenSink {
  Buffer<TokenId>* ids = nullptr;
  Buffer<Span>* spans = nullptr;
  Buffer<int32_t>* words = nullptr;

  bool detailed() const { return spans != nullptr; }

  // Adds the pieces of word number `word`, which starts at `start`.
  void Append(std::span<const Piece> pieces, uint32_t start, int32_t word) const;
};

// Turns words into tokens, through the caches. This is the engine's inner loop. Not thread-safe.
class WordEncoder {
 public:
  // `model` must outlive the encoder.
  WordEncoder(const SpelledModel& model, size_t cache_bytes);

  // Appends the tokens of `words`, with spans of `text` and word numbers from `first_word` on.
  absl::Status Encode(std::string_view text, const WordList& words, int32_t first_word,
                      const TokenSink& sink);

  // Takes the short words of an encoder of the same model and cache size.
  void CopyCacheFrom(const WordEncoder& other) { short_words_.CopyFrom(other.short_words_); }

  // Frees the memory that an unusually long word needed.
  void ReleaseScratch();

  uint64_t lookups() const { return lookups_; }
  uint64_t misses() const { return misses_; }

 private:
  // Probes are prefetched this many words at a time.
  static constexpr size_t kBlock = 128;

  struct Probe {
    // For a long word, `low` holds its hash instead.
    ShortWordCache::Key key;
    const ShortWordCache::Entry* entries;
  };

  void Prefetch(std::string_view text, const uint32_t* starts, const uint32_t* ends, size_t count);
  template <bool kDetailed>
  size_t CopyHits(const uint32_t* starts, size_t index, size_t count, int32_t first_word,
                  const TokenSink& sink) const;
  absl::Status EncodeOther(std::string_view text, Span span, const Probe& probe, int32_t word,
                           const TokenSink& sink);

  const SpelledModel& model_;
  ShortWordCache short_words_;
  LongWordCache long_words_;
  std::array<Probe, kBlock> probes_;
  SpelledModel::Scratch scratch_;
  Buffer<Piece> pieces_;
  uint64_t lookups_ = 0;
  uint64_t misses_ = 0;
};

}  // namespace tokenfeed
