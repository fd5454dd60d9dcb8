#include "server/transport/tls.h"

#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <string>

#include "absl/cleanup/cleanup.h"

#include "core/base/file.h"
#include "core/base/status.h"

namespace tokenfeed::server {
namespace {

absl::StatusOr<std::string> ReadPem(const std::filesystem::path& path) {
  constexpr size_t kMaxBytes = 16 << 20;
  return path.empty() ? std::string() : ReadFile(path, kMaxBytes);
}

// gRPC would start with bad files, and fail every handshake.
absl::StatusOr<grpc::SslCredentialsOptions> ReadAndCheck(const TlsFiles& files) {
  if (files.cert.empty() != files.key.empty()) {
    return InvalidArgument("--tls-cert and --tls-key need each other");
  }
  grpc::SslCredentialsOptions pem;
  TF_ASSIGN_OR_RETURN(pem.pem_cert_chain, ReadPem(files.cert));
  TF_ASSIGN_OR_RETURN(pem.pem_private_key, ReadPem(files.key));
  TF_ASSIGN_OR_RETURN(pem.pem_root_certs, ReadPem(files.ca));

  SSL_CTX* context = SSL_CTX_new(TLS_method());
  const absl::Cleanup release = [context] {
    SSL_CTX_free(context);
    ERR_clear_error();
  };
  // OpenSSL would ask the terminal for a passphrase.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
  if (!files.ca.empty() && SSL_CTX_load_verify_file(context, files.ca.c_str()) != 1) {
    return InvalidArgument("%s holds no PEM certificate", files.ca.string());
  }
  if (files.cert.empty()) return pem;
  if (SSL_CTX_use_PrivateKey_file(context, files.key.c_str(), SSL_FILETYPE_PEM) != 1) {
    return InvalidArgument("%s holds no unencrypted PEM private key", files.key.string());
  }
  if (SSL_CTX_use_certificate_chain_file(context, files.cert.c_str()) != 1) {
    return InvalidArgument("%s holds no usable PEM certificate", files.cert.string());
  }
  if (SSL_CTX_check_private_key(context) != 1) {
    return InvalidArgument("%s is not the key of %s", files.key.string(), files.cert.string());
  }
  return pem;
}

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> CredentialsForServer(
    const TlsFiles& files) {
  namespace tls = grpc::experimental;
  TF_RETURN_IF_ERROR(ReadAndCheck(files).status());
  if (files.cert.empty()) {
    if (files.ca.empty()) return grpc::InsecureServerCredentials();
    return InvalidArgument("--tls-client-ca needs --tls-cert and --tls-key");
  }
  tls::TlsServerCredentialsOptions options(std::make_shared<tls::FileWatcherCertificateProvider>(
      files.key, files.cert, files.ca, /*refresh_interval_sec=*/1));
  options.watch_identity_key_cert_pairs();
  if (!files.ca.empty()) {
    options.watch_root_certs();
    options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return tls::TlsServerCredentials(options);
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> CredentialsForClient(
    const TlsFiles& files) {
  TF_ASSIGN_OR_RETURN(const grpc::SslCredentialsOptions pem, ReadAndCheck(files));
  return files.ca.empty() && files.cert.empty() ? grpc::InsecureChannelCredentials()
                                                : grpc::SslCredentials(pem);
}

}  // namespace tokenfeed::server
