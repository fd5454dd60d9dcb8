// What the RPCs do, apart from how messages travel. Handlers run on workers. They take serialized
// requests, and plan each reply before it is written, so that its size can be judged first.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "core/base/executor.h"
#include "server/messages/message_writer.h"
#include "server/runtime/catalog.h"
#include "server/runtime/limits.h"

namespace tokenfeed::server {

class EpochLoads;

// What a handler works with. The executor stops when the call is cancelled or expires.
struct Call {
  Catalog& catalog;
  const Limits& limits;
  Executor& executor;
};

// A reply that has not been allocated yet. It does not refer to its request.
struct Reply {
  // Its size, as far as lengths tell. 0 where the request's size bounds it.
  uint64_t bytes = 0;
  // Called at most once, and only if `bytes` is within the limits.
  absl::AnyInvocable<absl::StatusOr<Payload>(const Call&)> write;

  // A reply whose fields `describe(MessageWriter&)` writes.
  template <typename Describe>
  static Reply Of(Describe describe) {
    return {.write = [describe = std::move(describe)](const Call& call) {
      return MessageWriter::Serialize(call.limits, describe);
    }};
  }
};

using UnaryHandler = absl::StatusOr<Reply> (*)(std::string_view request, const Call& call);

absl::StatusOr<Reply> ListTokenizers(std::string_view bytes, const Call& call);
absl::StatusOr<Reply> Encode(std::string_view bytes, const Call& call);
absl::StatusOr<Reply> CountTokens(std::string_view bytes, const Call& call);
absl::StatusOr<Reply> Decode(std::string_view bytes, const Call& call);
absl::StatusOr<Reply> Collate(std::string_view bytes, const Call& call);
absl::StatusOr<Reply> Pack(std::string_view bytes, const Call& call);

// One stream of requests and replies. Its methods are called one at a time, and none after an
// error. Take and End come only when Next has nothing to give.
class StreamHandler {
 public:
  virtual ~StreamHandler() = default;

  virtual absl::Status Take(std::string_view request, const Call& call) = 0;
  // The client has sent its last request.
  virtual absl::Status End() = 0;
  // The next reply, which may refer to the handler, or nothing if there is none for now.
  virtual absl::StatusOr<std::optional<Reply>> Next() = 0;
  // When Next will have something to give even without a request. It never moves to an earlier time
  // but from the infinite future. After End, the stream lasts until it is there again.
  virtual absl::Time due() const { return absl::InfiniteFuture(); }
  // About how much memory it keeps from one call of these to the next.
  virtual uint64_t held_bytes() const { return 0; }
};

std::unique_ptr<StreamHandler> NewDecodeStream();
std::unique_ptr<StreamHandler> NewBatchStream();
// `loads` is null if the server has no data root.
std::unique_ptr<StreamHandler> NewDatasetStream(EpochLoads* loads);

}  // namespace tokenfeed::server
