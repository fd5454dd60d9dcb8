// The two passes of SentencePiece's own normalizer. Precompiled has the same rules, but applies
// them to graphemes.

#pragma once

#include <memory>

#include "absl/status/statusor.h"

#include "core/tokenizer/normalizers/normalizer.h"

namespace tokenfeed {

// Applies the longest rule at each place, drops repeated spaces and adds the dummy one.
absl::StatusOr<std::unique_ptr<const Normalizer>> MakeSentencePieceRules(
    const normalizer_spec::SentencePiece& spec);

// Follows the rules if `spec` removes extra whitespace, to remove that at the end.
std::unique_ptr<const Normalizer> MakeSentencePieceTrim(const normalizer_spec::SentencePiece& spec);

}  // namespace tokenfeed
