#pragma once

#include "absl/status/status.h"

#include "core/formats/tokenizer_files.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Reads BERT's vocab.txt, a token to a line, into an empty `spec`, with BERT's pipeline around it.
absl::Status ReadVocabTxt(TokenizerFiles& files, TokenizerSpec& spec);

}  // namespace tokenfeed
