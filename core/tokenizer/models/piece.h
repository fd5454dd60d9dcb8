#pragma once

#include "core/text/span.h"
#include "core/tokenizer/vocabulary.h"

namespace tokenfeed {

// An id that no token has.
inline constexpr TokenId kNoToken = kIdLimit;

// A token and the bytes of its word that it covers.
struct Piece {
  TokenId id;
  Span span;

  friend bool operator==(Piece, Piece) = default;
};

}  // namespace tokenfeed
