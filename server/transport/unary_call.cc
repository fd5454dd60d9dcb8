#include "server/transport/unary_call.h"

#include <memory>
#include <utility>

#include "server/runtime/guarded.h"

namespace tokenfeed::server {
namespace {

// A request of up to this size is answered sooner than a worker could wake up.
constexpr size_t kTinyBytes = 1024;

struct UnaryCall {
  OpenCall open;
  UnaryHandler handler;
  grpc::ServerUnaryReactor& reactor;
  grpc::ByteBuffer request;
  grpc::ByteBuffer& response;
};

void Finish(UnaryCall& call, const absl::Status& status) {
  call.reactor.Finish(ToGrpc(status));
  call.open.Close(status.code());
}

absl::StatusOr<Reply> Plan(UnaryCall& call) {
  TF_ASSIGN_OR_RETURN(const grpc::Slice request, call.open.Receive(call.request));
  TF_ASSIGN_OR_RETURN(Reply reply, call.handler(ViewOf(request), call.open.call()));
  TF_RETURN_IF_ERROR(call.open.Admit(reply));
  return reply;
}

void Answer(UnaryCall& call, Reply reply) {
  Finish(call, Guarded([&]() -> absl::Status {
           TF_ASSIGN_OR_RETURN(grpc::ByteBuffer response, call.open.Write(std::move(reply)));
           call.response.Swap(&response);
           return absl::OkStatus();
         }));
}

void Run(std::unique_ptr<UnaryCall> call, Lane lane) {
  absl::StatusOr<Reply> reply = Guarded([&] { return Plan(*call); });
  if (!reply.ok()) {
    Finish(*call, reply.status());
    return;
  }
  if (lane == Lane::kLarge || LaneForReply(reply->bytes) == Lane::kSmall) {
    Answer(*call, *std::move(reply));
    return;
  }
  WorkerPool& pool = call->open.pool();
  pool.Post(Lane::kLarge, [call = std::move(call), reply = *std::move(reply)]() mutable {
    Answer(*call, std::move(reply));
  });
}

}  // namespace

grpc::ServerUnaryReactor* StartUnaryCall(UnaryHandler handler, const Backend& backend,
                                         const MethodMetrics& metrics,
                                         grpc::CallbackServerContext& context,
                                         const grpc::ByteBuffer& request,
                                         grpc::ByteBuffer& response) {
  // With any reactor but its own, gRPC would end the call on yet another thread.
  grpc::ServerUnaryReactor* reactor = context.DefaultReactor();
  auto call = std::make_unique<UnaryCall>(OpenCall(backend, metrics, context), handler, *reactor,
                                          request, response);
  if (!call->open.admission().ok()) {
    Finish(*call, call->open.admission());
    return reactor;
  }
  const Lane lane = LaneForRequest(request.Length());
  WorkerPool::Task task = [call = std::move(call), lane]() mutable { Run(std::move(call), lane); };
  if (request.Length() <= kTinyBytes) {
    backend.pool.RunOrPost(std::move(task));
  } else {
    backend.pool.Post(lane, std::move(task));
  }
  return reactor;
}

}  // namespace tokenfeed::server
