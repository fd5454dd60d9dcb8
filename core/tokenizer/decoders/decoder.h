#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/string_list.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

class DecodeStep;
class Lexicon;
struct DecodeState;

// Turns ids into valid UTF-8 text. Ids that have no token decode to nothing. Decoding fails only if
// a pattern of the tokenizer's takes too long. Immutable and thread-safe.
class Decoder {
 public:
  // `lexicon` must outlive the decoder.
  static absl::StatusOr<std::unique_ptr<const Decoder>> Compile(
      const std::optional<std::vector<DecoderSpec>>& specs, const Lexicon& lexicon);
  ~Decoder();

  absl::StatusOr<std::string> Decode(std::span<const TokenId> ids, bool skip_special_tokens) const;

 private:
  friend class DecodeStream;
  class Impl;

  explicit Decoder(std::unique_ptr<const Impl> impl);

  std::unique_ptr<const Impl> impl_;
};

// Decodes one list of ids as it grows. The returned texts, joined, equal Decode of all the ids if
// those spell valid UTF-8. Not thread-safe. If a call throws, the stream must not be used again.
class DecodeStream {
 public:
  // `decoder` must outlive the stream.
  DecodeStream(const Decoder& decoder, bool skip_special_tokens);
  ~DecodeStream();

  // Gives the ids that come before the ones to decode. They can affect how later ids are decoded,
  // but their own text is not returned. Call it first, if at all.
  absl::Status SetPrompt(std::span<const TokenId> ids);

  // Returns the text that `ids` add. An ending that later ids could still change, such as an
  // incomplete character, is held back for a later call.
  absl::StatusOr<std::string> Push(std::span<const TokenId> ids);

  // What was held back. No other call may follow.
  absl::StatusOr<std::string> Finish();

 private:
  std::string WithoutPrompt(std::string text);

  const Decoder::Impl& decoder_;
  bool skip_special_tokens_;
  std::unique_ptr<DecodeState> state_;
  // The end of the prompt's text, which was held back and is still to come out.
  std::string prompt_tail_;
};

}  // namespace tokenfeed
