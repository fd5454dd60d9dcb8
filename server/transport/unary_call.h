#pragma once

#include "server/transport/call.h"

namespace tokenfeed::server {

// Reads one request, and has a worker answer it with `handler`.
Reactor* StartUnaryCall(UnaryHandler handler, const NewCall& call);

}  // namespace tokenfeed::server
