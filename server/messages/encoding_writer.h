#pragma once

#include <cstdint>

#include "absl/status/statusor.h"

#include "core/collation/collator.h"
#include "server/messages/message_writer.h"
#include "server/messages/responses.h"

namespace tokenfeed::server {

// A lower bound on the size of an EncodeResponse with windows of this extent. It follows from
// lengths alone, whereas the exact size takes a pass over the tokens.
uint64_t LeastEncodeResponseBytes(const Collator& collator, const Extent& extent);

// Serializes an EncodeResponse. The caller must already have checked LeastEncodeResponseBytes
// against the limits; this checks the exact size.
absl::StatusOr<Payload> WriteEncodeResponse(const Encodings& encodings, const Limits& limits,
                                            Executor& executor);

}  // namespace tokenfeed::server
