#pragma once

#include <grpcpp/support/server_callback.h>

#include <memory>

#include "server/transport/call.h"

namespace tokenfeed::server {

using StreamReactor = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;
using ReplyStreamReactor = grpc::ServerWriteReactor<grpc::ByteBuffer>;

// Has workers run `handler` over a stream. It reads one request ahead and writes a few megabytes
// ahead, and so goes only as fast as its client takes replies. Replies that came before an error
// are sent before it.
StreamReactor* StartStreamCall(std::unique_ptr<StreamHandler> handler, const Backend& backend,
                               const MethodMetrics& metrics, grpc::CallbackServerContext& context);

// The same for a call of one request.
ReplyStreamReactor* StartStreamCall(std::unique_ptr<StreamHandler> handler, const Backend& backend,
                                    const MethodMetrics& metrics,
                                    grpc::CallbackServerContext& context,
                                    const grpc::ByteBuffer& request);

}  // namespace tokenfeed::server
