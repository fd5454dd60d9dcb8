#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tokenfeed::server {

// Somewhere to listen: HOST:PORT or unix:PATH.
struct Address {
  // INVALID_ARGUMENT if `text` is neither.
  static absl::StatusOr<Address> Parse(std::string_view text);

  bool is_unix() const { return !path.empty(); }
  std::string ToString() const;

  std::string host;
  uint16_t port = 0;  // 0 leaves it to the system.
  std::string path;
};

// An error if a server is listening on the Unix socket `path`, which gRPC would take from it, or if
// no socket can be made there. A file left by a server that died is no obstacle.
absl::Status CheckSocketIsFree(const std::string& path);

}  // namespace tokenfeed::server
