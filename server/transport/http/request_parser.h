#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

#include "core/base/buffer.h"

namespace tokenfeed::server {

// The parts of an HTTP request that the server uses.
struct HttpRequest {
  std::string verb;
  std::string path;  // Without the query.
  std::string authorization;
  std::string request_id;
  std::string trace;
  // Set by a Content-Encoding other than identity, or a Transfer-Encoding other than chunked.
  bool is_encoded = false;
  bool expects_continue = false;
  bool keeps_alive = false;
  bool is_old = false;  // HTTP/1.0.
  std::optional<uint64_t> content_length;
  Buffer<char> body;
};

// Reads one request, as its bytes arrive.
class RequestParser {
 public:
  static constexpr size_t kMaxHeadBytes = 64 << 10;

  RequestParser();
  ~RequestParser();

  // Parses a prefix of `bytes` and returns its length, which is 0 if more bytes are needed first.
  // The caller must pass the rest again. It stops at the end of the head, and at the end of the
  // request. INVALID_ARGUMENT if the bytes are not HTTP/1.
  absl::StatusOr<size_t> Take(std::string_view bytes);

  bool has_head() const;
  bool is_done() const;
  HttpRequest& request() { return request_; }

 private:
  class Beast;

  HttpRequest request_;
  std::unique_ptr<Beast> beast_;
};

}  // namespace tokenfeed::server
