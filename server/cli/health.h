#pragma once

#include <string>

#include "absl/status/status.h"

namespace tokenfeed::server {

// `tokenfeed health`: prints SERVING if the server at `address` is serving, and otherwise returns
// an error. An empty address means where `tokenfeed serve` would listen for health checks, given
// this process's environment variables.
absl::Status Health(const std::string& address);

}  // namespace tokenfeed::server
