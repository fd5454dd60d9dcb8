#pragma once

#include <memory>

#include "absl/status/statusor.h"

#include "core/tokenizer/normalizers/normalizer.h"

namespace tokenfeed {

// Applies a charsmap as the reference does, which is not as SentencePiece does: a grapheme of under
// six bytes that starts with a key is replaced whole, and any other character by character.
absl::StatusOr<std::unique_ptr<const Normalizer>> MakePrecompiled(
    const normalizer_spec::Precompiled& spec);

}  // namespace tokenfeed
