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

// What an operation works with, for the length of one step.
struct Call {
  Catalog::View& catalog;
  const Limits& limits;
  Executor& executor;
};

// A response that has not been allocated yet. It does not refer to its request.
template <typename Response>
struct Planned {
  // Its size on the wire, as far as lengths tell. 0 where the request's size bounds it.
  uint64_t bytes = 0;
  // Called at most once, and only if `bytes` is within the limits.
  absl::AnyInvocable<absl::StatusOr<Response>(const Call&)> make;

  // For one that is made already.
  static Planned Ready(Response response) {
    return {.make = [response = std::move(response)](const Call& /*call*/) mutable {
      return absl::StatusOr<Response>(std::move(response));
    }};
  }
};

// What is alike for streams of every type.
class Stream {
 public:
  virtual ~Stream() = default;

  // Called first. `wake` has Next called soon. It is for any thread, at any time.
  virtual void Open(const std::function<void()>& /*wake*/) {}
  // The client has sent its last request.
  virtual absl::Status End() = 0;
  // When Next will have something to give even without a request. It never moves to an earlier time
  // but from the infinite future. After End, the stream lasts until it is there again.
  virtual absl::Time due() const { return absl::InfiniteFuture(); }
  // Whether it takes no more requests. The call then ends once Next has nothing to give.
  virtual bool is_over() const { return false; }
  // About how much of the requests it keeps from one step to the next.
  virtual uint64_t held_bytes() const { return 0; }
};

// One stream of requests and responses. Its methods are called one at a time, and none after an
// error. Take and End come only when Next has nothing to give.
template <typename Request, typename Response>
class StreamOf : public Stream {
 public:
  using Event = absl::StatusOr<std::optional<Planned<Response>>>;

  virtual absl::Status Take(const Request& request, const Call& call) = 0;
  // The next response, which may refer to the stream, or nothing if there is none for now.
  virtual Event Next() = 0;
};

}  // namespace tokenfeed::server
