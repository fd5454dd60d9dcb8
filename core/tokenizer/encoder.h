#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "absl/status/statusor.h"

#include "core/tokenizer/encoded_input.h"
#include "core/tokenizer/input.h"
#include "core/tokenizer/text_encoder.h"
#include "core/tokenizer/tokenizer.h"

namespace tokenfeed {

// Encodes inputs of every kind into columns, on one thread at a time. It holds working memory that
// an exception leaves in any state, so an encoder that has thrown is fit only to be destroyed.
class Encoder {
 public:
  // `tokenizer` must outlive the encoder. UseCaches must come before anything is encoded.
  explicit Encoder(const Tokenizer& tokenizer);

  // See WordEncoder::UseCaches.
  void UseCaches(WordCaches& caches) { text_encoder_.word_encoder().UseCaches(caches); }

  // Appends the input's tokens to `columns`, or on an error nothing. The result's own `columns` is
  // left for the caller to set.
  absl::StatusOr<EncodedInput> Encode(const Input& input, const EncodeOptions& options,
                                      TokenColumns& columns);

  // Appends a passage's tokens, as if it were a whole text, and returns its number of words.
  absl::StatusOr<uint32_t> EncodePassage(const Passage& passage, const EncodeOptions& options,
                                         TokenColumns& columns);

  TextEncoder& text_encoder() { return text_encoder_; }

 private:
  absl::Status EncodeText(const Passage& text, const EncodeOptions& options, TokenColumns& columns,
                          Span& range);
  absl::Status EncodeWords(const Words& words, const EncodeOptions& options, TokenColumns& columns);
  absl::Status EncodeSegments(const Segments& segments, const EncodeOptions& options,
                              TokenColumns& columns);
  absl::Status EncodeIds(const TokenIds& ids, const EncodeOptions& options,
                         TokenColumns& columns) const;

  // `segments` are the parts that the passage was joined from, and decide its loss mask. If there
  // are none, every token has a label.
  absl::StatusOr<uint32_t> EncodeParts(const Passage& passage, const Segments& segments,
                                       const EncodeOptions& options, TokenColumns& columns);
  void AppendTokenTexts(std::span<const TokenId> ids, StringList& tokens) const;
  void FinishOffsets(const Passage& passage, std::span<const TokenId> ids,
                     const EncodeOptions& options, TokenColumns& columns) const;

  const Tokenizer& tokenizer_;
  TextEncoder text_encoder_;
  TokenTextOverrides overrides_;
};

// INVALID_ARGUMENT, naming the first bad byte, unless `text` is valid UTF-8.
absl::Status CheckUtf8(std::string_view text);

}  // namespace tokenfeed
