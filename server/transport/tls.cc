#include "server/transport/tls.h"

#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>

#include <string>
#include <utility>

#include "core/base/status.h"
#include "server/runtime/guarded.h"
#include "server/runtime/log.h"

namespace tokenfeed::server {

absl::StatusOr<std::unique_ptr<ServerTls>> ServerTls::Open(const TlsFiles& files) {
  TF_ASSIGN_OR_RETURN(Pems pems, ReadPems(files));
  TF_RETURN_IF_ERROR(CheckPems(pems, files));
  if (files.cert.empty() && !files.ca.empty()) {
    return InvalidArgument("--tls-client-ca needs --tls-cert and --tls-key");
  }
  std::unique_ptr<ServerTls> tls(new ServerTls(files));
  if (!files.cert.empty()) {
    TF_ASSIGN_OR_RETURN(tls->secure_, PemCredentials::Create(pems));
    tls->in_use_ = std::make_shared<Pems>(std::move(pems));
  }
  return tls;
}

std::shared_ptr<grpc::ServerCredentials> ServerTls::credentials() const {
  return secure_ ? secure_->credentials() : grpc::InsecureServerCredentials();
}

std::shared_ptr<const Pems> ServerTls::pems() const {
  const std::scoped_lock lock(mutex_);
  return in_use_;
}

void ServerTls::Reload() {
  if (!secure_) return;
  const std::scoped_lock lock(reloading_);
  const absl::Status status = Guarded([&]() -> absl::Status {
    TF_ASSIGN_OR_RETURN(Pems pems, ReadPems(files_));
    if (pems != *in_use_) {
      TF_RETURN_IF_ERROR(CheckPems(pems, files_));
      TF_RETURN_IF_ERROR(secure_->Use(pems));
      const std::scoped_lock changing(mutex_);
      in_use_ = std::make_shared<Pems>(std::move(pems));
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
