#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"

#include "core/formats/settings.h"
#include "core/formats/tokenizer_files.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Reads a tokenizer.json, older spellings included, or a tekken.json into an empty `spec`, and
// applies `settings`, which are left with only the family and the tokens that count for this file.
// Truncation and padding are left out, as requests give their own. What is unknown or malformed is
// INVALID_ARGUMENT, with its place in the file.
absl::Status ReadTokenizerJson(TokenizerFiles& files, Settings& settings, TokenizerSpec& spec);

// The token that a tokenizer.json's own padding uses, if it has one.
std::optional<std::string> PadTokenOf(const JsonObject& root);

}  // namespace tokenfeed
