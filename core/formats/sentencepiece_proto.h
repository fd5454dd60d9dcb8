// The parts of SentencePiece's ModelProto that bear on encoding and decoding, with its names,
// numbers and defaults.

#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tokenfeed {

struct SentencePieceProto {
  // The views point into `bytes`. Damage is INVALID_ARGUMENT.
  static absl::StatusOr<SentencePieceProto> Parse(std::string_view bytes);

  enum class ModelType : uint64_t { kUnigram = 1, kBpe, kWord, kChar };
  enum class PieceType : uint64_t { kNormal = 1, kUnknown, kControl, kUserDefined, kUnused, kByte };

  struct Piece {
    std::string_view text;
    float score = 0;
    PieceType type = PieceType::kNormal;
  };
  struct Trainer {
    ModelType model_type = ModelType::kUnigram;
    bool treat_whitespace_as_suffix = false;
    bool byte_fallback = false;
    std::string_view unk_surface = " ⁇ ";
    std::string_view bos_piece = "<s>";
    std::string_view eos_piece = "</s>";
    std::string_view pad_piece = "<pad>";
  };
  struct Normalizer {
    std::string_view precompiled_charsmap;
    bool add_dummy_prefix = true;
    bool remove_extra_whitespaces = true;
    bool escape_whitespaces = true;
  };

  std::vector<Piece> pieces;  // By id.
  Trainer trainer;
  Normalizer normalizer;
  Normalizer denormalizer;
};

}  // namespace tokenfeed
