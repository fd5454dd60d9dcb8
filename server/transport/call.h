// What unary calls and streams share: their place in the server, and the steps from gRPC's bytes to
// a handler and back.

#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>
#include <grpcpp/support/slice.h>
#include <grpcpp/support/status.h>

#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"

#include "server/handlers/handler.h"
#include "server/runtime/admission.h"
#include "server/runtime/metrics.h"
#include "server/runtime/worker_pool.h"
#include "server/transport/bearer_token.h"

namespace tokenfeed::server {

// Every call is served as a stream of raw messages. gRPC would otherwise receive a unary request,
// of any size, before the server could refuse it. It would also parse messages on its own threads,
// and one that did not parse would look like the end of its stream.
using Reactor = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

// The parts of a server that its calls use.
struct Backend {
  Catalog& catalog;
  const Limits& limits;
  WorkerPool& pool;
  Admission& admission;
  EpochLoads* epoch_loads;   // Null without a data root.
  const BearerToken* token;  // Null if calls need none.
};

// A call that has just arrived.
struct NewCall {
  const Backend& backend;
  const MethodMetrics& metrics;
  grpc::CallbackServerContext& context;
};

// The one place where an error becomes gRPC's. A long message is cut, or the client would see
// another error in its stead.
grpc::Status ToGrpc(const absl::Status& status);

// Where a request or a reply of this size is worked on.
Lane LaneForRequest(uint64_t bytes);
Lane LaneForReply(uint64_t bytes);

// One call, from its arrival to its end. All but Close may be used until the call is finished.
class OpenCall final : private Executor {
 public:
  OpenCall(const NewCall& call, bool is_stream);

  // UNAUTHENTICATED or UNAVAILABLE if the call is to be finished unread.
  absl::Status Enter();

  Admission::Ticket& ticket() { return ticket_; }
  const MethodMetrics& metrics() const { return metrics_; }
  Call call() { return {backend_.catalog, backend_.limits, *this}; }

  // CANCELLED or DEADLINE_EXCEEDED once nobody waits for an answer.
  absl::Status CheckWanted() const;
  // Counts a request that has arrived, and checks its size.
  absl::Status Admit(const grpc::ByteBuffer& request) const;
  absl::Status Admit(const Reply& reply) const { return backend_.limits.CheckReply(reply.bytes); }
  // Empties `request` into one slice, if it is still wanted.
  absl::StatusOr<grpc::Slice> Flatten(grpc::ByteBuffer& request) const;
  // Writes a reply that was admitted. The slices own the payload's buffers.
  absl::StatusOr<grpc::ByteBuffer> Write(Reply reply);

  // `task` as the pool takes it, which counts how long it waits in `lane`.
  template <typename Task>
  WorkerPool::Task Timed(Lane lane, Task task) const {
    return [&waits = metrics_.queue_waits(lane), start = absl::Now(),
            task = std::move(task)]() mutable {
      waits.Add(absl::Now() - start);
      task();
    };
  }
  WorkerPool& pool() const { return backend_.pool; }

  // Counts the call, which was finished with `code`, and gives up its place.
  void Close(absl::StatusCode code);

 private:
  absl::Status ForEach(size_t count, absl::FunctionRef<void(size_t)> slice) override;

  const Backend& backend_;
  const MethodMetrics& metrics_;
  grpc::CallbackServerContext& context_;
  Admission::Ticket ticket_;
  absl::Time arrival_ = absl::Now();
};

inline std::string_view ViewOf(const grpc::Slice& slice) {
  return {reinterpret_cast<const char*>(slice.begin()), slice.size()};
}

}  // namespace tokenfeed::server
