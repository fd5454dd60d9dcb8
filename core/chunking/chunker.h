// Cutting documents into chunks that fit a model. chunking.proto says what a chunk is.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

#include "core/text/span.h"
#include "core/tokenizer/input.h"

namespace tokenfeed {

class Encoder;
class Tokenizer;

struct ChunkingOptions {
  uint32_t max_tokens = 0;
  uint32_t overlap_tokens = 0;
  std::string prefix;
  bool add_special_tokens = true;
  bool split_special_tokens = false;
};

struct TextChunk {
  Span span;            // In bytes.
  uint32_t tokens = 0;  // With the prefix and the special tokens.
};

// Cuts a text into chunks of at most max_tokens, at the strongest breaks that it can. Immutable.
class Chunker {
 public:
  // INVALID_ARGUMENT, naming the option, if no text would fit. `encoder` is the tokenizer's.
  static absl::StatusOr<Chunker> Create(ChunkingOptions options, const Tokenizer& tokenizer,
                                        Encoder& encoder);

  const ChunkingOptions& options() const { return options_; }

  // INVALID_ARGUMENT if the text is not UTF-8, or has a character that does not fit by itself. The
  // time is that of tokenizing the chunks a few times.
  absl::StatusOr<std::vector<TextChunk>> Cut(std::string_view text, Encoder& encoder) const;

 private:
  class Document;

  Chunker(ChunkingOptions options, uint32_t special_tokens)
      : options_(std::move(options)), special_tokens_(special_tokens) {}

  ChunkingOptions options_;
  uint32_t special_tokens_;
};

}  // namespace tokenfeed
