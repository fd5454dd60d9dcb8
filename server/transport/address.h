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
  uint16_t port = 0;  // 0 lets the system choose a port.
  std::string path;
};

// Returns UNAVAILABLE if a server is listening on the Unix socket `path`, since gRPC would replace
// that server's socket, or if no socket can be made there. A socket file left by a server that died
// passes.
absl::Status CheckSocketIsFree(const std::string& path);

}  // namespace tokenfeed::server
