#pragma once

#include <cstdint>

#include "absl/status/statusor.h"

#include "core/collation/collator.h"
#include "server/messages/message_writer.h"
#include "server/messages/responses.h"

namespace tokenfeed::server {

// The least size of an EncodeResponse with windows of this extent. It is known at once, whereas the
// exact size takes a pass over the tokens.
uint64_t LeastEncodeResponseBytes(const Collator& collator, const Extent& extent);

// An EncodeResponse, whose least size is within the limits.
absl::StatusOr<Payload> WriteEncodeResponse(const Encodings& encodings, const Limits& limits,
                                            Executor& executor);

}  // namespace tokenfeed::server
