#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/tokenizer/spec.h"
#include "core/tokenizer/token_frame.h"

namespace tokenfeed {

class Decoder;
class Lexicon;
struct Pipeline;

struct TokenizerInfo {
  // The number of tokens, added ones included.
  uint32_t vocab_size = 0;
  // One more than the highest id that can come out. Exceeds vocab_size where ids have gaps.
  uint32_t id_limit = 0;
  std::string fingerprint;
  std::optional<TokenId> pad_id;
  std::optional<TokenId> bos_id;
  std::optional<TokenId> eos_id;
  std::optional<TokenId> unk_id;
  std::optional<uint32_t> model_max_length;
  std::map<std::string, TokenId> special_tokens;
  std::vector<std::string> warnings;
  std::optional<TokenId> mask_id;
  // The sides on which the transformers library pads and truncates by default.
  bool pads_left = false;
  bool truncates_left = false;
};

// A TokenizerSpec compiled into tables. Immutable, and shared by all threads. Text is encoded with
// an Encoder or a BatchEncoder.
class Tokenizer {
 public:
  // INVALID_ARGUMENT, naming the part, if the description contradicts itself.
  static absl::StatusOr<std::shared_ptr<const Tokenizer>> Create(TokenizerSpec spec);
  ~Tokenizer();

  const TokenizerInfo& info() const { return info_; }

  std::optional<std::string_view> TokenOf(TokenId id) const;
  std::optional<TokenId> IdOf(std::string_view token) const;

  const TokenFrame& FrameFor(bool pair, bool add_special_tokens) const {
    return frames_[(pair ? 2 : 0) + (add_special_tokens ? 1 : 0)];
  }

  const Decoder& decoder() const { return *decoder_; }
  const Pipeline& pipeline() const { return *pipeline_; }

 private:
  Tokenizer();

  std::unique_ptr<const Lexicon> lexicon_;
  std::unique_ptr<const Pipeline> pipeline_;
  std::vector<TokenFrame> frames_;
  std::unique_ptr<const Decoder> decoder_;
  TokenizerInfo info_;
};

}  // namespace tokenfeed
