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

  // Returns the methods Check and Watch. This object must outlive them.
  std::vector<Method> Methods();

  // Sets the status, which starts as NOT_SERVING. Open Watch calls are told if it changes.
  void SetServing(bool serving);
  bool is_serving() const;

 private:
  class Watch;

  int StatusOf(std::string_view service) const;

  mutable std::mutex mutex_;
  bool serving_ = false;
  std::list<std::function<void()>> watchers_;
};

}  // namespace tokenfeed::server
