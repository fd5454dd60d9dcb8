#pragma once

#include "absl/status/statusor.h"

#include "core/chat/chat.h"
#include "server/runtime/limits.h"
#include "tokenfeed/v1/chat.pb.h"

namespace tokenfeed::server {

// INVALID_ARGUMENT for a bad option. PERMISSION_DENIED if `template_source` is set and `limits` do
// not allow requests to bring templates.
absl::StatusOr<ChatOptions> ReadChatOptions(const v1::ChatOptions& options, const Limits& limits);

}  // namespace tokenfeed::server
