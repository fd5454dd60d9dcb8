// Each kind of response as its RPC's Protocol Buffers message. All fail with RESOURCE_EXHAUSTED if
// that would be past the limits.

#pragma once

#include "absl/status/statusor.h"

#include "core/base/executor.h"
#include "server/messages/message_writer.h"
#include "server/messages/responses.h"

namespace google::protobuf {
class MessageLite;
}

namespace tokenfeed::server {

absl::StatusOr<Payload> Serialize(const TokenizerList& list, const Limits& limits,
                                  Executor& executor);
absl::StatusOr<Payload> Serialize(const TokenList& list, const Limits& limits, Executor& executor);
absl::StatusOr<Payload> Serialize(const TokenCounts& counts, const Limits& limits,
                                  Executor& executor);
absl::StatusOr<Payload> Serialize(const Encodings& encodings, const Limits& limits,
                                  Executor& executor);
absl::StatusOr<Payload> Serialize(const ChatReports& chats, const Limits& limits,
                                  Executor& executor);
absl::StatusOr<Payload> Serialize(const DecodedTexts& texts, const Limits& limits,
                                  Executor& executor);
absl::StatusOr<Payload> Serialize(const DecodedPiece& piece, const Limits& limits,
                                  Executor& executor);
// These give the tensors' memory to the payload.
absl::StatusOr<Payload> Serialize(CollatedInputs collated, const Limits& limits,
                                  Executor& executor);
absl::StatusOr<Payload> Serialize(ChunkedInputs chunked, const Limits& limits, Executor& executor);
absl::StatusOr<Payload> Serialize(PackedInputs packed, const Limits& limits, Executor& executor);
absl::StatusOr<Payload> Serialize(BatchEvent event, const Limits& limits, Executor& executor);
absl::StatusOr<Payload> Serialize(DatasetEvent event, const Limits& limits, Executor& executor);
absl::StatusOr<Payload> Serialize(MixtureEvent event, const Limits& limits, Executor& executor);

// A small message that is already built.
absl::StatusOr<Payload> Serialize(const google::protobuf::MessageLite& message,
                                  const Limits& limits, Executor& executor);

}  // namespace tokenfeed::server
