#include "core/tokenizer/models/fallbacks.h"

#include <algorithm>
#include <charconv>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/utf8.h"

namespace tokenfeed {

absl::Status AppendUnknown(std::optional<TokenId> unknown_id, Span span, Buffer<Piece>& pieces) {
  if (!unknown_id) {
    return InvalidArgument("the vocabulary covers only part of the text, and has no unknown token");
  }
  pieces.push_back({*unknown_id, span});
  return absl::OkStatus();
}

ByteTokens::ByteTokens(const Vocabulary& vocabulary, bool enabled) {
  for (size_t byte = 0; enabled && byte < ids_.size(); ++byte) {
    ids_[byte] = vocabulary.Find(SafeFormat("<0x%02X>", byte));
  }
}

bool ByteTokens::Cover(std::string_view bytes) const {
  return std::ranges::all_of(bytes, [&](const char& byte) {
    CheckpointNear(&byte - bytes.data());
    return ids_[static_cast<uint8_t>(byte)].has_value();
  });
}

bool ByteTokens::complete() const {
  return utf8::ForAllBytes([&](uint8_t byte) { return ids_[byte].has_value(); });
}

std::optional<char> ByteTokens::Parse(std::string_view token) {
  if (token.size() != 6 || !token.starts_with("<0x") || !token.ends_with('>')) return std::nullopt;
  uint8_t byte = 0;
  if (std::from_chars(&token[3], &token[5], byte, 16).ptr != &token[5]) return std::nullopt;
  return static_cast<char>(byte);
}

}  // namespace tokenfeed
