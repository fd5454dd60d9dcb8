#pragma once

#include <string>

#include "absl/status/status.h"

namespace tokenfeed::server {

// `tokenfeed health`: prints SERVING if the server at `address` is. An empty address means where
// `tokenfeed serve` listens for health checks in this environment.
absl::Status Health(const std::string& address);

}  // namespace tokenfeed::server
