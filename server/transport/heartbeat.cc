#include "server/transport/heartbeat.h"

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/server.h>

#include <stop_token>
#include <utility>

#include "absl/synchronization/notification.h"
#include "transport/health.pb.h"

namespace tokenfeed::server {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;
using Stub = grpc::TemplatedGenericStub<HealthCheckRequest, HealthCheckResponse>;

void CheckHealth(Stub& stub) {
  grpc::ClientContext context;
  const HealthCheckRequest request;
  HealthCheckResponse response;
  absl::Notification done;
  stub.UnaryCall(&context, "/grpc.health.v1.Health/Check", {}, &request, &response,
                 [&](const grpc::Status& /*status*/) { done.Notify(); });
  done.WaitForNotification();
}

}  // namespace

std::jthread StartHeartbeat(grpc::Server& server) {
  return std::jthread([stub = Stub(server.InProcessChannel({}))](std::stop_token stop) mutable {
    absl::Notification stopped;
    const std::stop_callback on_stop(std::move(stop), [&] { stopped.Notify(); });
    while (!stopped.WaitForNotificationWithTimeout(absl::Milliseconds(500))) CheckHealth(stub);
  });
}

}  // namespace tokenfeed::server
