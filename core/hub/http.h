// Single HTTP requests, and the one place that sees libcurl.

#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tokenfeed::hub {

struct Url {
  // INVALID_ARGUMENT unless `text`, which may be relative to `base`, is an HTTP or HTTPS address.
  static absl::StatusOr<Url> Parse(const std::string& text, const Url* base = nullptr);

  std::string text;
  // "scheme://host:port". Unlike `text` it holds no password or signature, so messages show this.
  std::string origin;
};

// Makes any text one segment of a URL's path.
std::string EscapeSegment(std::string_view text);

struct HttpRequest {
  enum class Method { kHead, kGet };

  Method method = Method::kHead;
  Url url;
  std::string token;  // For the Authorization header, unless empty.
  // How long connecting may take, and how long the transfer may stall.
  std::chrono::seconds timeout{0};
  size_t max_body_bytes = 0;
  // Called as the body of a successful response grows.
  std::function<void(uint64_t bytes)> on_progress;
};

struct HttpResponse {
  // Empty if there is none. `name` is in lower case.
  std::string Header(const std::string& name) const;

  int status = 0;
  std::map<std::string, std::string> headers;
  std::string body;
};

// Keeps connections open between requests. Not thread-safe.
class HttpSession {
 public:
  // `certificates` holds the authorities to trust, or is empty for the system's.
  explicit HttpSession(std::filesystem::path certificates);

  // Follows no redirect. Any complete response is a success, whatever its HTTP status. A failure
  // that may be temporary is UNAVAILABLE.
  absl::StatusOr<HttpResponse> Send(const HttpRequest& request);

 private:
  std::filesystem::path certificates_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

}  // namespace tokenfeed::hub
