#pragma once

#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#include "server/transport/pem.h"

namespace grpc {
class ServerCredentials;
}  // namespace grpc

namespace tokenfeed::server {

// A server's TLS credentials, whose content is given in memory and can be replaced. gRPC's own file
// watcher serves whatever it reads, and Debian's aborts on an empty file.
class PemCredentials {
 public:
  // `pems` must have passed CheckPems, and have a `cert`. Clients need a certificate if there is a
  // `ca`.
  static absl::StatusOr<std::unique_ptr<PemCredentials>> Create(const Pems& pems);
  virtual ~PemCredentials() = default;

  // The result may be used for any number of ports. This object must outlive the gRPC servers that
  // use it.
  virtual std::shared_ptr<grpc::ServerCredentials> credentials() const = 0;

  // Makes new connections use `pems`, which must meet the conditions of Create, and have a `ca` if
  // those given to Create had one. It may be called while gRPC is serving.
  virtual absl::Status Use(const Pems& pems) = 0;
};

}  // namespace tokenfeed::server
