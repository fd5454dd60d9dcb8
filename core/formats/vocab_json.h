#pragma once

#include "absl/status/status.h"

#include "core/formats/tokenizer_files.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Reads NAMEvocab.json and the NAMEmerges.txt beside it into an empty `spec`, with GPT-2's
// byte-level pipeline around them.
absl::Status ReadVocabJson(TokenizerFiles& files, TokenizerSpec& spec);

}  // namespace tokenfeed
