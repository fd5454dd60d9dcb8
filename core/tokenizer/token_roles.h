#pragma once

#include "core/tokenizer/spec.h"

namespace tokenfeed {

// The roles that a tokenizer made from `spec` has. Each is the token that `spec.roles` names, or
// else the first special token with a customary spelling for the role, or else unset.
TokenRoles SettleRoles(const TokenizerSpec& spec);

}  // namespace tokenfeed
