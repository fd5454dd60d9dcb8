#pragma once

#include <string>

#include "absl/status/statusor.h"

#include "server/gateway/json_body.h"
#include "server/handlers/operation.h"

namespace tokenfeed::server {

// The prompt that vLLM makes of a request that has `messages`.
absl::StatusOr<std::string> RenderOpenAiChat(JsonBody& body, const ServedTokenizer& served,
                                             const Limits& limits);

}  // namespace tokenfeed::server
