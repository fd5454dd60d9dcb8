#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#include "server/transport/pem.h"
#include "server/transport/pem_credentials.h"

namespace grpc {
class ChannelCredentials;
class ServerCredentials;
}  // namespace grpc

namespace tokenfeed::server {

// A server's credentials, which hold the last good content of its files. The files are good if they
// pass CheckPems. Clients need a certificate if there is a `ca`. Thread-safe.
class ServerTls {
 public:
  // Fails, naming the file, unless the files are good.
  static absl::StatusOr<std::unique_ptr<ServerTls>> Open(const TlsFiles& files);

  // The result may be used for any number of ports. This object must outlive the gRPC servers that
  // use it.
  std::shared_ptr<grpc::ServerCredentials> credentials() const;

  // The content in use, or null if connections are in plain text. Each change gives a new pointer,
  // so comparing pointers detects a reload.
  std::shared_ptr<const Pems> pems() const;

  // Reads the files again. If they are good, new connections use them; open ones are not affected.
  // A change is logged, and so is a problem, unless the previous Reload met the same one.
  void Reload();

  // Whether the last Reload found a problem, so that older content is in use.
  bool reload_failing() const { return reload_failing_; }

 private:
  explicit ServerTls(TlsFiles files) : files_(std::move(files)) {}

  const TlsFiles files_;
  std::unique_ptr<PemCredentials> secure_;  // Null if connections are in plain text.
  std::mutex reloading_;                    // Held throughout Reload.
  mutable std::mutex mutex_;                // Guards changes to `in_use_`.
  std::shared_ptr<const Pems> in_use_;
  absl::Status last_reload_;
  std::atomic<bool> reload_failing_ = false;
};

// Fails, naming the file, unless the files are good. Trusts the system's authorities if there is a
// `cert` but no `ca`.
absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> CredentialsForClient(
    const TlsFiles& files);

}  // namespace tokenfeed::server
