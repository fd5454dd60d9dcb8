// Calls over gRPC.

#pragma once

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/support/status.h>

#include <string>
#include <unordered_map>

#include "absl/status/status.h"

#include "server/calls/open_call.h"

namespace tokenfeed::server {

// Serves every call as a stream of raw messages. gRPC would otherwise receive a unary request, of
// any size, before the server could refuse it. It would also parse messages on its own threads, and
// one that did not parse would look like the end of its stream.
class GrpcService final : public grpc::CallbackGenericService {
 public:
  // What `backend` refers to must outlive the service.
  explicit GrpcService(const Backend& backend) : backend_(backend) {}

  // Only before the service is used.
  void Add(Method method, Metrics& metrics);

  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override;

 private:
  struct Route {
    Method method;
    MethodMetrics metrics;
  };

  const Backend backend_;
  std::unordered_map<std::string, Route> routes_;  // By path.
};

// The one place where an error becomes gRPC's. A long message is cut, or the client would see
// another error in its stead.
grpc::Status ToGrpc(const absl::Status& status);

}  // namespace tokenfeed::server
