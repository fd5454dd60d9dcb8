#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"

#include "core/text/layered_text.h"
#include "core/tokenizer/pipeline.h"
#include "core/tokenizer/word_encoder.h"

namespace tokenfeed {

// A text, or the part of one between two seams.
struct Passage {
  std::string_view text;  // Valid UTF-8.
  // Whether it follows a seam.
  bool continues = false;
  // Ascending, and none empty. See Segment::untrusted.
  std::span<const Span> untrusted;
  // Whether it is the second text of a pair.
  bool is_second = false;
};

// Runs a pipeline over one passage at a time. Not thread-safe, and fit only to be destroyed once it
// has thrown.
class TextEncoder {
 public:
  // `pipeline` must outlive the encoder. Its word encoder must be given caches before any use.
  explicit TextEncoder(const Pipeline& pipeline);

  // Appends the passage's tokens, with untrimmed spans in bytes and words numbered from 0, and
  // returns the number of words. If `overrides` is set, its indices count from the passage's first
  // token.
  absl::StatusOr<uint32_t> Encode(const Passage& passage, bool split_special_tokens,
                                  const TokenSink& sink, TokenTextOverrides* overrides);

  // Fills the cache with the vocabulary's words.
  void WarmUp();

  // The size of the longest text that any stage has seen. The working memory, which the encoder
  // keeps until it is destroyed, is in proportion to it.
  size_t longest_text() const;

  WordEncoder& word_encoder() { return word_encoder_; }
  const WordEncoder& word_encoder() const { return word_encoder_; }

 private:
  // Each stage sees a part of the text of the stage before, and may rewrite it.
  struct Scratch {
    Buffer<uint64_t> masks;
    Buffer<Piece> raw_matches;
    uint32_t normalized_start = 0;  // In the passage.
    LayeredText normalized;
    Buffer<Piece> normalized_matches;
    uint32_t respelled_start = 0;  // In the normalized text.
    LayeredText respelled;
    SplitScratch split;
    WordList words;
    WordList next_words;
    Buffer<uint32_t> cuts;
    WordQueue queue;
    SpelledModel::Scratch model;
    Buffer<Piece> pieces;
    // What a TieBreaker has proposed.
    Buffer<TokenId> proposed_ids;
    Buffer<Span> proposed_spans;
    Buffer<int32_t> proposed_words;
  };

  // What one call to Encode works on.
  struct PassageState {
    Passage passage;
    bool split_special_tokens = false;
    TokenSink sink;
    TokenTextOverrides* overrides = nullptr;
    size_t first_token = 0;
    int32_t word_count = 0;
    // The text that queued words are spans of, and where the current stage's text lies in it.
    std::string_view base = passage.text;
    uint32_t shift = 0;
  };

  template <typename Between>
  absl::Status EncodeAround(std::string_view text, std::span<const Piece> matches, Between between);
  template <typename Stage>
  absl::Status Within(LayeredText& text, uint32_t start, Stage encode);
  absl::Status EncodeRaw(Span part);
  absl::Status EncodeNormalized(Span part);
  absl::Status PreTokenize(std::string_view text);
  absl::Status Split(const Splitter& splitter);
  void Respell(const Respelling& respelling);
  absl::Status EncodeWords();
  absl::Status QueueWords();
  absl::Status EncodeWithTies(const TieBreaker& tie_breaker);
  absl::Status Flush();
  absl::Status RedoUncached(size_t first_token);
  bool NeedsUncached(std::span<const TokenId> ids) const;

  Span OriginOfNormalized(Span span);
  Span OriginOfWord(Span word);
  bool IsUntrusted(Span origin) const;
  bool tracks_sources() const;

  const Pipeline& pipeline_;
  WordEncoder word_encoder_;
  Scratch scratch_;
  PassageState state_;
  size_t longest_passage_ = 0;
};

}  // namespace tokenfeed
