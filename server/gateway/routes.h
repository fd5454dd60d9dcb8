// What is served over HTTP.

#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "server/calls/method.h"

namespace tokenfeed::server {

// Its method is unary, and both takes and gives JSON.
struct HttpRoute {
  std::string verb;
  std::string path;
  Method method;
};

// The endpoints of vLLM that routers call to tokenize. A method's name is its path.
std::vector<HttpRoute> VllmRoutes();
HttpRoute HealthRoute(std::function<bool()> is_serving);

// The unary ones among the service's methods, at their gRPC paths, in the JSON form of their
// messages.
std::vector<HttpRoute> RpcRoutes(std::span<const Method> methods);

}  // namespace tokenfeed::server
