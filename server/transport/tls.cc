#include "server/transport/tls.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/version_info.h>

#include <cstdlib>
#include <list>
#include <mutex>
#include <string>
#include <utility>

#if __has_include(<grpc/credentials.h>)
#include <grpc/credentials.h>
#endif

#include "core/base/status.h"
#include "server/runtime/guarded.h"
#include "server/runtime/log.h"

namespace tokenfeed::server {

// gRPC's own file watcher serves whatever it reads, and aborts on an empty file. Its C API can
// instead ask for the certificates before each handshake.
class ServerTls::Credentials final : public grpc::ServerCredentials {
 public:
  explicit Credentials(Pems pems)
      :
#if GRPC_CPP_VERSION_MINOR >= 63
        grpc::ServerCredentials(nullptr),
#endif
        pems_(std::make_shared<const Pems>(std::move(pems))) {
  }

  std::shared_ptr<const Pems> pems() {
    const std::scoped_lock lock(mutex_);
    return pems_;
  }

  void Use(Pems pems) {
    const std::scoped_lock lock(mutex_);
    pems_ = std::make_shared<const Pems>(std::move(pems));
  }

  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {
    std::abort();  // Ignoring it would let through the calls that it is meant to check.
  }

 private:
  // gRPC keeps the certificates of each port apart, so each must be told of a change.
  struct Port {
    Credentials* owner;
    std::shared_ptr<const Pems> given;
  };

  static grpc_ssl_certificate_config_reload_status Fetch(
      void* data, grpc_ssl_server_certificate_config** config) {
    Port& port = *static_cast<Port*>(data);
    const std::scoped_lock lock(port.owner->mutex_);
    if (port.given == port.owner->pems_) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    port.given = port.owner->pems_;
    const Pems& pems = *port.given;
    const grpc_ssl_pem_key_cert_pair pair = {pems.key.c_str(), pems.cert.c_str()};
    // Debian's gRPC aborts without authorities, even if it asks no client for a certificate.
    const std::string& authorities = pems.ca.empty() ? pems.cert : pems.ca;
    *config = grpc_ssl_server_certificate_config_create(authorities.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  Port& NewPort() {
    const std::scoped_lock lock(mutex_);
    return ports_.emplace_back(Port{.owner = this});
  }

  int AddPortToServer(const std::string& address, grpc_server* server) override {
    const auto request = pems()->ca.empty()
                             ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                             : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY;
    grpc_server_credentials* credentials = grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(request, Fetch,
                                                                        &NewPort()));
    const int port = grpc_server_add_http2_port(server, address.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }

  std::mutex mutex_;  // Guards the rest. It is never held while files are read.
  std::shared_ptr<const Pems> pems_;
  std::list<Port> ports_;
};

ServerTls::ServerTls(TlsFiles files, Pems pems) : files_(std::move(files)) {
  if (files_.cert.empty()) {
    credentials_ = grpc::InsecureServerCredentials();
    return;
  }
  auto secure = std::make_shared<Credentials>(std::move(pems));
  secure_ = secure.get();
  credentials_ = std::move(secure);
}

absl::StatusOr<std::unique_ptr<ServerTls>> ServerTls::Open(const TlsFiles& files) {
  TF_ASSIGN_OR_RETURN(Pems pems, ReadPems(files));
  TF_RETURN_IF_ERROR(CheckPems(pems, files));
  if (files.cert.empty() && !files.ca.empty()) {
    return InvalidArgument("--tls-client-ca needs --tls-cert and --tls-key");
  }
  return std::unique_ptr<ServerTls>(new ServerTls(files, std::move(pems)));
}

void ServerTls::Reload() {
  if (!secure_) return;
  const std::scoped_lock lock(reloading_);
  const absl::Status status = Guarded([&]() -> absl::Status {
    TF_ASSIGN_OR_RETURN(Pems pems, ReadPems(files_));
    if (pems != *secure_->pems()) {
      TF_RETURN_IF_ERROR(CheckPems(pems, files_));
      secure_->Use(std::move(pems));
      Log(Severity::kInfo, "new connections use the changed TLS files");
    } else if (reload_failing_) {
      Log(Severity::kInfo, "the TLS files are back to those in use");
    }
    return absl::OkStatus();
  });
  if (!status.ok() && status != last_reload_) {
    Log(Severity::kWarning, "keeping the last good TLS files: " + std::string(status.message()));
  }
  last_reload_ = status;
  reload_failing_ = !status.ok();
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> CredentialsForClient(
    const TlsFiles& files) {
  TF_ASSIGN_OR_RETURN(const Pems pems, ReadPems(files));
  TF_RETURN_IF_ERROR(CheckPems(pems, files));
  if (files.ca.empty() && files.cert.empty()) return grpc::InsecureChannelCredentials();
  return grpc::SslCredentials(
      {.pem_root_certs = pems.ca, .pem_private_key = pems.key, .pem_cert_chain = pems.cert});
}

}  // namespace tokenfeed::server
