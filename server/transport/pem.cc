#include "server/transport/pem.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <filesystem>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

#include "core/base/file.h"
#include "core/base/status.h"

namespace tokenfeed::server {
namespace {

using Path = std::filesystem::path;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;
using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

absl::StatusOr<std::string> ReadPem(const Path& path) {
  constexpr size_t kMaxBytes = 16 << 20;
  return path.empty() ? std::string() : ReadFile(path, kMaxBytes);
}

// Without this callback, OpenSSL would prompt on the terminal for an encrypted file's passphrase.
int NoPassphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return 0; }

std::unique_ptr<BIO, decltype(&BIO_free)> ReaderOf(const std::string& pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free};
}

// Detects damage that parsing misses: OpenSSL ignores a partial BEGIN line as if it were a comment,
// and gRPC reads no further than a zero byte.
bool LooksCutOff(const std::string& pem) {
  const absl::string_view text = absl::StripTrailingAsciiWhitespace(pem);
  const absl::string_view last_line = text.substr(text.rfind('\n') + 1);
  return pem.find('\0') != std::string::npos || absl::StartsWith(last_line, "-----BEGIN") ||
         (!last_line.empty() && absl::StartsWith("-----BEGIN", last_line));
}

// Fails if there is no certificate, or if any is damaged. gRPC would silently use only those before
// the damaged one.
absl::StatusOr<std::vector<Certificate>> ParseCertificates(const std::string& pem,
                                                           const Path& path) {
  const auto reader = ReaderOf(pem);
  std::vector<Certificate> certificates;
  while (X509* next = PEM_read_bio_X509_AUX(reader.get(), nullptr, NoPassphrase, nullptr)) {
    certificates.emplace_back(next, X509_free);
  }
  if (certificates.empty()) {
    return InvalidArgument("%s holds no usable PEM certificate", path.string());
  }
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE || LooksCutOff(pem)) {
    return InvalidArgument("%s is cut off or damaged after certificate %d", path.string(),
                           certificates.size());
  }
  return certificates;
}

absl::Status CheckIdentity(const Pems& pems, const TlsFiles& files) {
  const std::string as_grpc_sees_it = pems.key.substr(0, pems.key.find('\0'));
  const Key key(
      PEM_read_bio_PrivateKey(ReaderOf(as_grpc_sees_it).get(), nullptr, NoPassphrase, nullptr),
      EVP_PKEY_free);
  if (!key) return InvalidArgument("%s holds no unencrypted PEM private key", files.key.string());
  TF_ASSIGN_OR_RETURN(const auto chain, ParseCertificates(pems.cert, files.cert));
  // Loading the chain into an SSL_CTX rejects what the system's policy finds too weak, as gRPC's
  // own context would later.
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_method()),
                                                                  SSL_CTX_free);
  if (!context) return absl::InternalError("OpenSSL could not make a context");
  for (size_t i = 0; i < chain.size(); ++i) {
    const bool taken = i == 0 ? SSL_CTX_use_certificate(context.get(), chain[i].get()) == 1
                              : SSL_CTX_add1_chain_cert(context.get(), chain[i].get()) == 1;
    if (taken) continue;
    const char* reason = ERR_reason_error_string(ERR_peek_last_error());
    return InvalidArgument("%s: OpenSSL refuses certificate %d: %s", files.cert.string(), i + 1,
                           reason ? reason : "it gives no reason");
  }
  if (X509_cmp_current_time(X509_get0_notAfter(chain.front().get())) < 0) {
    return InvalidArgument("%s: the certificate has expired", files.cert.string());
  }
  if (X509_check_private_key(chain.front().get(), key.get()) != 1) {
    return InvalidArgument("%s is not the key of %s", files.key.string(), files.cert.string());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Pems> ReadPems(const TlsFiles& files) {
  if (files.cert.empty() != files.key.empty()) {
    return InvalidArgument("--tls-cert and --tls-key need each other");
  }
  Pems pems;
  TF_ASSIGN_OR_RETURN(pems.cert, ReadPem(files.cert));
  TF_ASSIGN_OR_RETURN(pems.key, ReadPem(files.key));
  TF_ASSIGN_OR_RETURN(pems.ca, ReadPem(files.ca));
  return pems;
}

absl::Status CheckPems(const Pems& pems, const TlsFiles& files) {
  const absl::Cleanup forget_errors = [] { ERR_clear_error(); };
  if (!files.ca.empty()) TF_RETURN_IF_ERROR(ParseCertificates(pems.ca, files.ca).status());
  return files.cert.empty() ? absl::OkStatus() : CheckIdentity(pems, files);
}

}  // namespace tokenfeed::server
