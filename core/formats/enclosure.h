// The special tokens that go around a text, for formats that have no frame of their own.

#pragma once

#include "absl/status/status.h"

#include "core/formats/family.h"
#include "core/formats/settings.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Adds the frame that add_bos_token and add_eos_token ask for, if they do.
absl::Status AddEnclosingTokens(const Settings& settings, TokenizerSpec& spec);

// Replaces the post-processors of `spec`, which has its added tokens, with the family's. A token
// that the frame needs and `spec` lacks is INVALID_ARGUMENT.
absl::Status EncloseAsFamily(const Settings& settings, const Family& family, TokenizerSpec& spec);

}  // namespace tokenfeed
