#include "server/transport/pem_credentials.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/version_info.h>

#include <cstdlib>
#include <list>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "core/base/status.h"

namespace tokenfeed::server {
namespace {

grpc_ssl_client_certificate_request_type RequestFor(const Pems& pems) {
  return pems.ca.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                         : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY;
}

#if GRPC_CPP_VERSION_MINOR >= 83

namespace tls = grpc::experimental;

class InMemory final : public PemCredentials {
 public:
  absl::Status Start(const Pems& pems) {
    TF_RETURN_IF_ERROR(Use(pems));
    TF_ASSIGN_OR_RETURN(auto options, tls::TlsServerCredentialsOptions::Create(provider_));
    if (!pems.ca.empty()) options.set_root_certificate_provider(provider_);
    options.set_cert_request_type(RequestFor(pems));
    credentials_ = tls::TlsServerCredentials(options);
    return absl::OkStatus();
  }

  std::shared_ptr<grpc::ServerCredentials> credentials() const override { return credentials_; }

  absl::Status Use(const Pems& pems) override {
    if (!pems.ca.empty()) TF_RETURN_IF_ERROR(provider_->UpdateRoot(pems.ca));
    return provider_->UpdateIdentityKeyCertPair(
        std::vector<tls::IdentityKeyOrSignerCertPair>{{pems.key, pems.cert}});
  }

 private:
  std::shared_ptr<tls::InMemoryCertificateProvider> provider_ =
      std::make_shared<tls::InMemoryCertificateProvider>();
  std::shared_ptr<grpc::ServerCredentials> credentials_;
};

#else

// Debian's gRPC has no provider in memory, but its C API can ask for the certificates before each
// handshake. That would not do for a current gRPC, which starts a port's handshakes on several
// threads and may free the old certificates while one of them is reading them.
class Fetcher final : public grpc::ServerCredentials {
 public:
  void Use(const Pems& pems) {
    const std::scoped_lock lock(mutex_);
    pems_ = std::make_shared<const Pems>(pems);
  }

  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {
    std::abort();  // Ignoring it would let through the calls that it is meant to check.
  }

 private:
  // gRPC keeps the certificates of each port apart, so each must be told of a change.
  struct Port {
    Fetcher* owner;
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
    // gRPC aborts without authorities, even if it asks no client for a certificate.
    const std::string& authorities = pems.ca.empty() ? pems.cert : pems.ca;
    *config = grpc_ssl_server_certificate_config_create(authorities.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  grpc_server_credentials* CredentialsForNewPort() {
    const std::scoped_lock lock(mutex_);
    return grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            RequestFor(*pems_), Fetch, &ports_.emplace_back(Port{.owner = this})));
  }

  int AddPortToServer(const std::string& address, grpc_server* server) override {
    grpc_server_credentials* credentials = CredentialsForNewPort();
    const int port = grpc_server_add_http2_port(server, address.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }

  std::mutex mutex_;  // Guards the rest.
  std::shared_ptr<const Pems> pems_;
  std::list<Port> ports_;
};

class InMemory final : public PemCredentials {
 public:
  absl::Status Start(const Pems& pems) { return Use(pems); }

  std::shared_ptr<grpc::ServerCredentials> credentials() const override { return fetcher_; }

  absl::Status Use(const Pems& pems) override {
    fetcher_->Use(pems);
    return absl::OkStatus();
  }

 private:
  std::shared_ptr<Fetcher> fetcher_ = std::make_shared<Fetcher>();
};

#endif

}  // namespace

absl::StatusOr<std::unique_ptr<PemCredentials>> PemCredentials::Create(const Pems& pems) {
  auto credentials = std::make_unique<InMemory>();
  TF_RETURN_IF_ERROR(credentials->Start(pems));
  return credentials;
}

}  // namespace tokenfeed::server
