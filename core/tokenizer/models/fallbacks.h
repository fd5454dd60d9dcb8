// What models do with text that the vocabulary does not cover.

#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "absl/status/status.h"

#include "core/tokenizer/models/model.h"

namespace tokenfeed {

// Appends the unknown token for `span`. INVALID_ARGUMENT if there is none.
absl::Status AppendUnknown(std::optional<TokenId> unknown_id, Span span, Buffer<Piece>& pieces);

// The tokens <0x00> to <0xFF>, as far as a vocabulary has them.
class ByteTokens {
 public:
  // Has none unless `enabled`.
  ByteTokens(const Vocabulary& vocabulary, bool enabled);

  // Whether each of `bytes` has a token.
  bool Cover(std::string_view bytes) const;
  // Whether every byte that can occur in UTF-8 has one.
  bool complete() const;

  // `byte` must have a token.
  TokenId IdOf(char byte) const { return *ids_[static_cast<uint8_t>(byte)]; }

  // The byte that a token such as <0x0A> stands for.
  static std::optional<char> Parse(std::string_view token);

 private:
  std::array<std::optional<TokenId>, 256> ids_;
};

}  // namespace tokenfeed
