#pragma once

#include <memory>

#include "server/calls/open_call.h"

namespace tokenfeed::server {

// Returns a call that runs the method's stream handler on workers. It reads at most one request
// ahead and queues only a few megabytes of replies, so it goes only as fast as its client reads. If
// the handler fails, the replies that it had already made are sent before the error.
std::shared_ptr<Link::Events> NewStreamCall(const NewCall& call);

}  // namespace tokenfeed::server
