#pragma once

#include <string>

#include "absl/status/statusor.h"

#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Reads the content of a tokenizer.json, older spellings included. Its truncation and padding are
// left out, as requests give their own. What is unknown or malformed is INVALID_ARGUMENT, with its
// place in the file.
absl::StatusOr<TokenizerSpec> ParseTokenizerJson(std::string text);

}  // namespace tokenfeed
