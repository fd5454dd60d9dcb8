// Mistral's tekken.json: tiktoken's ranks and pattern, after a block of special tokens.

#pragma once

#include "absl/status/status.h"

#include "core/formats/json.h"
#include "core/formats/settings.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

bool IsTekken(const JsonObject& root);

// Reads the file into an empty `spec`. Errors are recorded in the document.
void ReadTekken(const JsonObject& root, TokenizerSpec& spec);

// Adds the tokens and the frame that the settings ask for. The start token is added if
// add_bos_token or else the family says so. Unsets `settings.family` unless it is Llama's.
absl::Status ApplySettingsToTekken(Settings& settings, TokenizerSpec& spec);

}  // namespace tokenfeed
