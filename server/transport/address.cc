#include "server/transport/address.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "absl/strings/numbers.h"

#include "core/base/status.h"

namespace tokenfeed::server {
namespace {

constexpr std::string_view kUnixScheme = "unix:";

absl::StatusOr<Address> ParseUnix(std::string_view path) {
  if (path.starts_with("///")) path.remove_prefix(2);  // gRPC's spelling of an absolute path.
  constexpr size_t kMaxBytes = sizeof(sockaddr_un::sun_path) - 1;
  if (path.empty() || path.size() > kMaxBytes) {
    return InvalidArgument("a socket's path has 1 to %d bytes, and %s has %d", kMaxBytes,
                           Quoted(path), path.size());
  }
  return Address{.path = std::string(path)};
}

bool IsListening(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  const bool refused =
      connect(probe, reinterpret_cast<sockaddr*>(&address), sizeof(address)) != 0 &&
      errno == ECONNREFUSED;
  close(probe);
  return !refused;
}

}  // namespace

absl::StatusOr<Address> Address::Parse(std::string_view text) {
  if (text.starts_with(kUnixScheme)) return ParseUnix(text.substr(kUnixScheme.size()));
  const size_t colon = text.rfind(':');
  const std::string_view host = text.substr(0, colon);
  uint32_t port = 0;
  if (colon == std::string_view::npos || host.empty() ||
      host.find_first_of("/, ") != std::string_view::npos ||
      !absl::SimpleAtoi(std::string(text.substr(colon + 1)), &port) || port > UINT16_MAX) {
    return InvalidArgument("the address %s is neither HOST:PORT nor unix:PATH", Quoted(text));
  }
  return Address{.host = std::string(host), .port = static_cast<uint16_t>(port)};
}

std::string Address::ToString() const {
  return is_unix() ? std::string(kUnixScheme) + path : absl::StrFormat("%s:%d", host, port);
}

absl::Status CheckSocketIsFree(const std::string& path) {
  namespace fs = std::filesystem;
  const auto refuse = [&](const char* cause) {
    return Error(absl::StatusCode::kUnavailable, "cannot listen on unix:%s: %s", path, cause);
  };
  std::error_code ignored;
  const fs::file_status file = fs::status(path, ignored);
  if (fs::is_socket(file)) return IsListening(path) ? refuse("it is in use") : absl::OkStatus();
  if (fs::exists(file)) return refuse("a file that is no socket is there");
  if (!fs::is_directory(fs::absolute(path).parent_path(), ignored)) {
    return refuse("its folder does not exist");
  }
  return absl::OkStatus();
}

}  // namespace tokenfeed::server
