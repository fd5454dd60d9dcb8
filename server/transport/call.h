// What unary calls and streams share: their place in the server, and the steps from gRPC's bytes to
// a handler and back.

#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/slice.h>
#include <grpcpp/support/status.h>

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "server/handlers/handler.h"
#include "server/runtime/call_gate.h"
#include "server/runtime/metrics.h"
#include "server/runtime/worker_pool.h"

namespace tokenfeed::server {

// The parts of a server that its calls use.
struct Backend {
  Catalog& catalog;
  const Limits& limits;
  WorkerPool& pool;
  CallGate& gate;
  EpochLoads* epoch_loads;  // Null without a data root.
};

// The one place where an error becomes gRPC's. A long message is cut, or the client would see
// another error in its stead.
grpc::Status ToGrpc(const absl::Status& status);

// Where a request or a reply of this size is worked on.
Lane LaneForRequest(uint64_t bytes);
Lane LaneForReply(uint64_t bytes);

// One call, from its arrival to its end.
class OpenCall final : private Executor {
 public:
  OpenCall(const Backend& backend, const MethodMetrics& metrics,
           grpc::CallbackServerContext& context);

  // Not OK if the server takes no more calls.
  const absl::Status& admission() const { return admission_; }
  WorkerPool& pool() const { return backend_.pool; }

  // These may be used until the call is finished.

  Call call() { return {backend_.catalog, backend_.limits, *this}; }
  // CANCELLED or DEADLINE_EXCEEDED once nobody waits for an answer.
  absl::Status CheckWanted() const;
  // Empties `request` into one slice, if it is wanted and within the limits.
  absl::StatusOr<grpc::Slice> Receive(grpc::ByteBuffer& request) const;
  absl::Status Admit(const Reply& reply) const { return backend_.limits.CheckReply(reply.bytes); }
  // Writes a reply that was admitted. The slices own the payload's buffers.
  absl::StatusOr<grpc::ByteBuffer> Write(Reply reply);

  // Counts the call, once, and gives up its place.
  void Close(absl::StatusCode code);

 private:
  absl::Status ForEach(size_t count, absl::FunctionRef<void(size_t)> slice) override;

  const Backend& backend_;
  const MethodMetrics& metrics_;
  grpc::CallbackServerContext& context_;
  absl::Status admission_;
  absl::Time arrival_;
};

inline std::string_view ViewOf(const grpc::Slice& slice) {
  return {reinterpret_cast<const char*>(slice.begin()), slice.size()};
}

}  // namespace tokenfeed::server
