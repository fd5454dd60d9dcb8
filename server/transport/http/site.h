#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <string>

#include "absl/time/time.h"

#include "server/calls/open_call.h"

namespace tokenfeed::server {

// What all the connections of one HTTP server share.
struct Site {
  struct Route {
    std::string verb;
    Method method;
    MethodMetrics metrics;
  };

  static constexpr const char* kUnrouted = "other";  // The method of a request that has no route.

  const Backend backend;
  const MethodMetrics unrouted;
  const absl::Duration max_connection_age;
  std::map<std::string, Route> routes;  // By path.
  std::atomic<bool> is_draining = false;
  std::atomic<size_t> connections = 0;
};

}  // namespace tokenfeed::server
