// What is served over HTTP.

#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "server/calls/method.h"

namespace tokenfeed::server {

// One HTTP endpoint. `method` must be unary, and its handler takes and returns JSON.
struct HttpRoute {
  std::string verb;
  std::string path;
  Method method;
};

// The endpoints of vLLM that routers call to tokenize. A method's name is its path.
std::vector<HttpRoute> VllmRoutes();
HttpRoute HealthRoute(std::function<bool()> is_serving);

// Returns a route for each unary method in `methods`, at its gRPC path. The routes take and return
// the JSON form of the methods' messages.
std::vector<HttpRoute> RpcRoutes(std::span<const Method> methods);

}  // namespace tokenfeed::server
