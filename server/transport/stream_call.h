#pragma once

#include <memory>

#include "server/transport/call.h"

namespace tokenfeed::server {

// Has workers run `handler` over a stream. It reads one request ahead and writes a few megabytes
// ahead, and so goes only as fast as its client takes replies. Replies that came before an error
// are sent before it.
Reactor* StartStreamCall(std::unique_ptr<StreamHandler> handler, const NewCall& call);

}  // namespace tokenfeed::server
