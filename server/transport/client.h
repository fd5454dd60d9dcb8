// Calling a server.

#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace grpc {
class Channel;
}

namespace tokenfeed::server {

// A server's address, and the files needed to call it. The paths may be empty. With a `tls_ca` or a
// `tls_cert`, the connection uses TLS.
struct Endpoint {
  std::string address;  // HOST:PORT or unix:PATH.
  std::filesystem::path tls_ca;
  std::filesystem::path tls_cert;
  std::filesystem::path tls_key;
  std::filesystem::path token_file;
};

// A channel that sends the token with each call, and takes replies of any size. It connects at its
// first call, so only a bad address or file is an error here.
absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const Endpoint& endpoint);

// OK if the server says that it is serving.
absl::Status CheckHealth(const std::shared_ptr<grpc::Channel>& channel, absl::Duration timeout);

}  // namespace tokenfeed::server
