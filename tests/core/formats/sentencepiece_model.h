// Writes small SentencePiece models.

#pragma once

#include <array>
#include <bit>
#include <string>
#include <vector>

#include "core/formats/sentencepiece_proto.h"

namespace tokenfeed {

using Type = SentencePieceProto::PieceType;

// Fields of a serialized message, for numbers, values and sizes below 128.
inline std::string Tag(int number, int type) {
  const int tag = number << 3 | type;
  if (tag < 128) return {static_cast<char>(tag)};
  return {static_cast<char>(tag | 128), static_cast<char>(tag >> 7)};
}
inline std::string Number(int number, int value) {
  return Tag(number, 0) + static_cast<char>(value);
}
inline std::string Bytes(int number, std::string_view bytes) {
  return Tag(number, 2) + static_cast<char>(bytes.size()) + std::string(bytes);
}

inline const std::string kUnigram;
inline const std::string kBpe = Number(3, 2);
inline const std::string kNoDummyPrefix = Number(3, 0);
inline const std::string kKeepWhitespace = Number(4, 0);

// `pieces` follow <unk>, <s> and </s>, and so have the ids from 3 on.
inline std::string ModelOf(std::vector<SentencePieceProto::Piece> pieces,
                           const std::string& trainer, const std::string& normalizer = "") {
  pieces.insert(
      pieces.begin(),
      {{"<unk>", 0, Type::kUnknown}, {"<s>", 0, Type::kControl}, {"</s>", 0, Type::kControl}});
  std::string bytes;
  for (const auto& [text, score, type] : pieces) {
    const auto raw = std::bit_cast<std::array<char, 4>>(score);
    bytes += Bytes(1, Bytes(1, text) + Tag(2, 5) + std::string(raw.begin(), raw.end()) +
                          Number(3, static_cast<int>(type)));
  }
  return bytes + Bytes(2, trainer) + Bytes(3, normalizer);
}

}  // namespace tokenfeed
