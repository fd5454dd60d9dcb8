// The shape of an operation, which is what an RPC does apart from how its messages travel. It takes
// a typed request, and plans each response before making it, so that its size can be judged first.
// Operations run within Worker::Run, and so may be left by an exception at any allocation.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "core/base/executor.h"
#include "server/runtime/catalog.h"
#include "server/runtime/limits.h"

namespace tokenfeed::server {

// The context that an operation runs in. It is valid only during the function that it is passed to,
// since the next step may run on another worker.
struct Call {
  Catalog::View& catalog;
  const Limits& limits;
  Executor& executor;
};

// A response whose size can be checked before it is allocated. It must not point into its request,
// which may be freed before `make` is called.
template <typename Response>
struct Planned {
  // The response's size on the wire, as estimated from lengths, or 0 if there is no estimate.
  // Serializing checks the exact size in either case.
  uint64_t bytes = 0;
  // Called at most once, and only if `bytes` is within the limits.
  absl::AnyInvocable<absl::StatusOr<Response>(const Call&)> make;

  // Wraps a response that already exists. Its `bytes` is 0.
  static Planned Ready(Response response) {
    return {.make = [response = std::move(response)](const Call& /*call*/) mutable {
      return absl::StatusOr<Response>(std::move(response));
    }};
  }
};

// The part of a stream's interface that does not depend on its message types.
class Stream {
 public:
  virtual ~Stream() = default;

  // Called before any other method. The stream may keep `wake`, and call it from any thread at any
  // time to have Next called soon.
  virtual void Open(const std::function<void()>& /*wake*/) {}
  // The client has sent its last request.
  virtual absl::Status End() = 0;
  // When Next should be called again even if no request arrives, or the infinite future for never.
  // Once finite, it must not move earlier. After End, the call stays open until Next has nothing to
  // give and this is the infinite future.
  virtual absl::Time due() const { return absl::InfiniteFuture(); }
  // Whether it takes no more requests. The call then ends once Next has nothing to give.
  virtual bool is_over() const { return false; }
  // About how many bytes the stream keeps from past requests. They count against
  // --max-inflight-bytes.
  virtual uint64_t held_bytes() const { return 0; }
};

// The operation of a streaming RPC. Its methods are called one at a time, and none after an error.
// Take and End are called only when Next has nothing more to give.
template <typename Request, typename Response>
class StreamOf : public Stream {
 public:
  using Event = absl::StatusOr<std::optional<Planned<Response>>>;

  virtual absl::Status Take(const Request& request, const Call& call) = 0;
  // The next response, which may refer to the stream, or nothing if there is none for now.
  virtual Event Next() = 0;
};

}  // namespace tokenfeed::server
