#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <string_view>
#include <vector>

#include "server/calls/method.h"

namespace tokenfeed::server {

// gRPC's health protocol, for the server as a whole and for the service by name. Thread-safe.
class HealthService {
 public:
  static constexpr const char* kName = "grpc.health.v1.Health";

  // They refer to this object.
  std::vector<Method> Methods();

  // Answers NOT_SERVING from now on, and tells those who watch.
  void StopServing();

 private:
  class Watch;

  int StatusOf(std::string_view service) const;

  mutable std::mutex mutex_;
  bool serving_ = true;
  std::list<std::function<void()>> watchers_;
};

}  // namespace tokenfeed::server
