#include "core/formats/sentencepiece_proto.h"

#include <bit>
#include <optional>

#include "core/base/status.h"
#include "core/base/wire_reader.h"
#include "core/tokenizer/vocabulary.h"

namespace tokenfeed {
namespace {

using Proto = SentencePieceProto;

void ReadField(const WireField& field, Proto::Piece& piece) {
  if (field.number == 1) piece.text = field.bytes;
  if (field.number == 2) piece.score = std::bit_cast<float>(static_cast<uint32_t>(field.integer));
  if (field.number == 3) piece.type = Proto::PieceType{field.integer};
}

void ReadField(const WireField& field, Proto::Trainer& trainer) {
  if (field.number == 3) trainer.model_type = Proto::ModelType{field.integer};
  if (field.number == 24) trainer.treat_whitespace_as_suffix = field.integer != 0;
  if (field.number == 35) trainer.byte_fallback = field.integer != 0;
  if (field.number == 44) trainer.unk_surface = field.bytes;
  if (field.number == 46) trainer.bos_piece = field.bytes;
  if (field.number == 47) trainer.eos_piece = field.bytes;
  if (field.number == 48) trainer.pad_piece = field.bytes;
}

void ReadField(const WireField& field, Proto::Normalizer& normalizer) {
  if (field.number == 2) normalizer.precompiled_charsmap = field.bytes;
  if (field.number == 3) normalizer.add_dummy_prefix = field.integer != 0;
  if (field.number == 4) normalizer.remove_extra_whitespaces = field.integer != 0;
  if (field.number == 5) normalizer.escape_whitespaces = field.integer != 0;
}

// Returns whether the message is intact.
template <typename Message>
bool ReadMessage(const WireField& source, Message& message) {
  WireReader reader(source.bytes);
  while (const std::optional<WireField> field = reader.Next()) ReadField(*field, message);
  return source.type == WireField::Type::kBytes && !reader.damaged();
}

}  // namespace

absl::StatusOr<Proto> SentencePieceProto::Parse(std::string_view bytes) {
  Proto proto;
  WireReader reader(bytes);
  bool intact = true;
  // The normalizer follows the pieces, so its absence shows a file that was cut between two fields.
  bool has_normalizer = false;
  while (const std::optional<WireField> field = reader.Next()) {
    if (field->number == 1) intact &= ReadMessage(*field, proto.pieces.emplace_back());
    if (field->number == 2) intact &= ReadMessage(*field, proto.trainer);
    if (field->number == 3) intact &= ReadMessage(*field, proto.normalizer);
    if (field->number == 5) intact &= ReadMessage(*field, proto.denormalizer);
    has_normalizer |= field->number == 3;
    if (proto.pieces.size() > kIdLimit) return InvalidArgument("ids must lie below %d", kIdLimit);
  }
  if (!intact || reader.damaged() || !has_normalizer || proto.pieces.empty()) {
    return InvalidArgument("the file is cut off, damaged, or not a SentencePiece model");
  }
  // Some converters add a piece for the zero byte, which the library then never uses.
  for (Piece& piece : proto.pieces) {
    if (proto.trainer.byte_fallback && piece.text == std::string_view("\0", 1)) {
      piece.type = PieceType::kUnused;
    }
  }
  return proto;
}

}  // namespace tokenfeed
