#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"

#include "core/formats/settings.h"
#include "core/formats/tokenizer_files.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Changes `spec`, which was read from a tokenizer.json, in the ways in which transformers 4.57 and
// 5.27 both change it. `pad_token` is that of the file's own padding, and joins the named tokens of
// `settings` if nothing else names one. `settings.family` is unset if the file is not of its kind,
// or if transformers 5 ignores it.
absl::Status ApplySettingsToJson(TokenizerFiles& files, const std::optional<std::string>& pad_token,
                                 Settings& settings, TokenizerSpec& spec);

}  // namespace tokenfeed
