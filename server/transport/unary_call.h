#pragma once

#include <grpcpp/support/server_callback.h>

#include "server/transport/call.h"

namespace tokenfeed::server {

// Has a worker answer `request` with `handler`.
grpc::ServerUnaryReactor* StartUnaryCall(UnaryHandler handler, const Backend& backend,
                                         const MethodMetrics& metrics,
                                         grpc::CallbackServerContext& context,
                                         const grpc::ByteBuffer& request,
                                         grpc::ByteBuffer& response);

}  // namespace tokenfeed::server
