#pragma once

#include "absl/status/status.h"

#include "core/formats/tokenizer_files.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Reads a tokenizer.json, older spellings included, into an empty `spec`. Its truncation and
// padding are left out, as requests give their own. What is unknown or malformed is
// INVALID_ARGUMENT, with its place in the file.
absl::Status ReadTokenizerJson(TokenizerFiles& files, TokenizerSpec& spec);

}  // namespace tokenfeed
