#pragma once

#include "absl/status/statusor.h"

#include "core/chat/chat.h"
#include "server/runtime/limits.h"
#include "tokenfeed/v1/chat.pb.h"

namespace tokenfeed::server {

// A bad option is INVALID_ARGUMENT, and a template's source PERMISSION_DENIED unless it is allowed.
absl::StatusOr<ChatOptions> ReadChatOptions(const v1::ChatOptions& options, const Limits& limits);

}  // namespace tokenfeed::server
