#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

#include "core/base/buffer.h"
#include "core/text/byte_set.h"
#include "core/text/trie.h"
#include "core/tokenizer/models/model.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Finds added tokens in a text: the leftmost first, and of those the longest. Immutable and
// thread-safe.
class AddedTokenMatcher {
 public:
  // Each token's `content` is what to look for, and its `id` must be set.
  static absl::StatusOr<AddedTokenMatcher> Create(std::vector<AddedToken> tokens);

  bool empty() const { return tokens_.empty(); }

  // Replaces `matches` with the tokens in `text`. A span includes any white space that its token's
  // `lstrip` or `rstrip` takes. As in the reference, a match can lie in the white space that the
  // match before it took. Where `is_untrusted` holds for a span, only a token that is all white
  // space can match it.
  void Find(std::string_view text, bool skip_special, absl::FunctionRef<bool(Span)> is_untrusted,
            Buffer<uint64_t>& scratch, Buffer<Piece>& matches) const;

  // Whether no match can touch a seam or the letters beside it, so that the text can be cut at
  // seams (see AtSeam) without changing the matches.
  bool KeepsSeams() const;

 private:
  struct Candidate {
    const AddedToken* token = nullptr;
    Span span;
  };

  AddedTokenMatcher(std::vector<AddedToken> tokens, Trie trie);

  Candidate LongestAt(std::string_view text, uint32_t at,
                      absl::FunctionRef<bool(Span)> is_untrusted) const;

  std::vector<AddedToken> tokens_;
  Trie trie_;
  // The first bytes of the longer tokens, their second bytes, and the one-byte tokens.
  std::array<ByteSet, 3> bytes_;
};

}  // namespace tokenfeed
