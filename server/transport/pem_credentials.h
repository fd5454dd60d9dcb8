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
  // `pems` have passed CheckPems, and have a `cert`. Clients need a certificate if there is a `ca`.
  static absl::StatusOr<std::unique_ptr<PemCredentials>> Create(const Pems& pems);
  virtual ~PemCredentials() = default;

  // For any number of ports. This object must outlive the gRPC servers that use them.
  virtual std::shared_ptr<grpc::ServerCredentials> credentials() const = 0;

  // Has new connections use `pems`, which are as for Create and have a `ca` if the first had one.
  // It may be called while gRPC is serving.
  virtual absl::Status Use(const Pems& pems) = 0;
};

}  // namespace tokenfeed::server
