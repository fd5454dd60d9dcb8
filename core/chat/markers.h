// Markers are the tokens that give a chat its structure, such as <|im_end|>. Any added token but a
// blank one counts, as models leave many of theirs unflagged as special.

#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"

#include "core/base/buffer.h"
#include "core/tokenizer/added_token_matcher.h"
#include "core/tokenizer/tokenizer.h"

namespace tokenfeed::chat {

// The markers in one text, in order. The queries return null if there is none.
class Markers {
 public:
  Markers(Buffer<Piece> found, std::optional<TokenId> eos_id)
      : found_(std::move(found)), eos_id_(eos_id) {}

  std::span<const Piece> all() const { return found_; }
  // The one that has the byte at `position`.
  const Piece* Holding(size_t position) const;
  // The first end-of-sequence token that lies within `range`.
  const Piece* EndOfSequenceIn(Span range) const;

 private:
  Buffer<Piece> found_;
  std::optional<TokenId> eos_id_;
};

// Finds a tokenizer's markers in rendered text. Immutable and thread-safe.
class MarkerFinder {
 public:
  static absl::StatusOr<MarkerFinder> Create(const Tokenizer& tokenizer);

  Markers Find(std::string_view text) const;

 private:
  MarkerFinder(AddedTokenMatcher matcher, std::optional<TokenId> eos_id)
      : matcher_(std::move(matcher)), eos_id_(eos_id) {}

  AddedTokenMatcher matcher_;
  std::optional<TokenId> eos_id_;
};

}  // namespace tokenfeed::chat
