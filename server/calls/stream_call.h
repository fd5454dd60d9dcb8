#pragma once

#include <memory>

#include "server/calls/open_call.h"

namespace tokenfeed::server {

// A call that has workers run the method's stream. It reads one request ahead and writes a few
// megabytes ahead, and so goes only as fast as its client takes replies. Replies that came before
// an error are sent before it.
std::shared_ptr<Link::Events> NewStreamCall(const NewCall& call);

}  // namespace tokenfeed::server
