#pragma once

#include "absl/status/status.h"

#include "core/formats/settings.h"
#include "core/formats/tokenizer_files.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Gives the pieces of `spec`, a SentencePiece model as its library reads it, the ids of the
// vocab.json beside it, and adds the tokens and the frame of `settings.family`. Pieces that have
// no id there are never chosen, and get a warning.
absl::Status RenumberAsMarian(TokenizerFiles& files, const Settings& settings, TokenizerSpec& spec);

}  // namespace tokenfeed
