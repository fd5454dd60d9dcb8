#pragma once

#include <filesystem>
#include <memory>

#include "absl/status/statusor.h"

namespace grpc {
class ChannelCredentials;
class ServerCredentials;
}  // namespace grpc

namespace tokenfeed::server {

// PEM files. With none, connections are in plain text.
struct TlsFiles {
  std::filesystem::path cert;  // One's own certificate, and then any chain.
  std::filesystem::path key;
  std::filesystem::path ca;  // The authorities that the other side's certificate must come from.
};

// Both fail, naming the file, if one is missing or not what it should be, or the key is not the
// certificate's.

// Demands a certificate of clients if there is a `ca`. New connections follow changes to the files
// within a second.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> CredentialsForServer(
    const TlsFiles& files);
// Trusts the system's authorities if there is a `cert` but no `ca`.
absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> CredentialsForClient(
    const TlsFiles& files);

}  // namespace tokenfeed::server
