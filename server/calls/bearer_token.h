#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tokenfeed::server {

// Returns the token in a file, without any byte-order mark or surrounding whitespace.
// INVALID_ARGUMENT if it is empty or has anything but visible ASCII characters. Errors never quote
// the token.
absl::StatusOr<std::string> ReadTokenFile(const std::filesystem::path& path);

// The secret that calls must show. Immutable.
class BearerToken {
 public:
  static constexpr const char* kHeader = "authorization";

  explicit BearerToken(std::string_view token);

  // UNAUTHENTICATED unless `header` is "Bearer " and the token. The comparison takes constant time,
  // so timing reveals nothing about the token.
  absl::Status Check(std::string_view header) const;

 private:
  std::string digest_;
};

}  // namespace tokenfeed::server
