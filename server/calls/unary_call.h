#pragma once

#include <memory>

#include "server/calls/open_call.h"

namespace tokenfeed::server {

// A call that reads one request, and has a worker answer it. The method must be unary.
std::shared_ptr<Link::Events> NewUnaryCall(const NewCall& call);

}  // namespace tokenfeed::server
