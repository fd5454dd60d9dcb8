#include "server/calls/bearer_token.h"

#include <openssl/crypto.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

#include "core/base/file.h"
#include "core/base/sha256.h"
#include "core/base/status.h"

namespace tokenfeed::server {

absl::StatusOr<std::string> ReadTokenFile(const std::filesystem::path& path) {
  constexpr size_t kMaxBytes = 4096;  // Half of what gRPC takes for all headers.
  TF_ASSIGN_OR_RETURN(const std::string content, ReadFile(path, kMaxBytes));
  std::string token(absl::StripAsciiWhitespace(absl::StripPrefix(content, "\xEF\xBB\xBF")));
  if (token.empty() || !std::ranges::all_of(token, absl::ascii_isgraph)) {
    return InvalidArgument("%s must hold one token, of ASCII letters, digits and punctuation",
                           path.string());
  }
  return token;
}

BearerToken::BearerToken(std::string_view token) : digest_(Sha256Of(token)) {}

absl::Status BearerToken::Check(std::string_view header) const {
  const std::string scheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase({header.data(), header.size()}, scheme)) {
    return absl::UnauthenticatedError(
        "this server needs the header \"authorization: Bearer TOKEN\"");
  }
  // Comparing digests, which all have the same length, hides even the token's length.
  const std::string digest = Sha256Of(header.substr(scheme.size()));
  if (CRYPTO_memcmp(digest.data(), digest_.data(), digest.size()) == 0) return absl::OkStatus();
  return absl::UnauthenticatedError("the bearer token is wrong");
}

}  // namespace tokenfeed::server
