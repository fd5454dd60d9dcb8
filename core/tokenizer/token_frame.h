#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"

#include "core/tokenizer/spec.h"

namespace tokenfeed {

// How the tokens of a text or a pair are set among special tokens, such as [CLS] A [SEP] B [SEP].
// Error messages call it a template, as tokenizer.json does.
class TokenFrame {
 public:
  // What `post_processors` amount to for one kind of input. INVALID_ARGUMENT if they cannot follow
  // one another, or leave out or repeat a text.
  static absl::StatusOr<TokenFrame> Compile(std::span<const PostProcessorSpec> post_processors,
                                            bool pair, bool add_special_tokens);

  // The first text alone, with type id 0.
  static const TokenFrame& Bare();

  // Holds kFirst once, and kSecond once if the frame is for a pair.
  std::span<const FrameItem> items() const { return items_; }

  bool is_pair() const { return is_pair_; }
  uint32_t special_count() const { return items_.size() - (is_pair_ ? 2 : 1); }

 private:
  TokenFrame(std::vector<FrameItem> items, bool is_pair)
      : items_(std::move(items)), is_pair_(is_pair) {}

  std::vector<FrameItem> items_;
  bool is_pair_;
};

}  // namespace tokenfeed
