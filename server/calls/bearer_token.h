#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tokenfeed::server {

// The token in a file, less any byte-order mark and the blanks around it. INVALID_ARGUMENT if a
// header could not carry it. No error quotes it.
absl::StatusOr<std::string> ReadTokenFile(const std::filesystem::path& path);

// The secret that calls must show. Immutable.
class BearerToken {
 public:
  static constexpr const char* kHeader = "authorization";

  explicit BearerToken(std::string_view token);

  // UNAUTHENTICATED unless `header` is "Bearer " and the token. Its time tells nothing of the
  // token.
  absl::Status Check(std::string_view header) const;

 private:
  std::string digest_;
};

}  // namespace tokenfeed::server
