#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"

#include "core/formats/json.h"
#include "core/formats/tokenizer_files.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Sets the roles and model_max_length of `spec`, which has its tokens, from the first of
// tokenizer_config.json, special_tokens_map.json and config.json that gives each. A role that none
// gives stays as it is.
absl::Status ReadRoles(TokenizerFiles& files, TokenizerSpec& spec);

// A token as those files spell it: a string, or an object with the string as its content.
std::optional<std::string> ReadSpelling(const Json& json);

}  // namespace tokenfeed
