#pragma once

#include <grpcpp/support/byte_buffer.h>

#include <memory>

#include "server/calls/link.h"

namespace tokenfeed::server {

// Takes a message that gRPC has read. gRPC must have been told not to inflate messages, which it
// would do on its own threads, without a limit, and before anyone could refuse the call.
std::unique_ptr<Parcel> TakeParcel(grpc::ByteBuffer& message);

}  // namespace tokenfeed::server
