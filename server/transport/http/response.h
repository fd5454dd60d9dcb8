#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"

#include "server/messages/message_writer.h"
#include "server/transport/http/request_parser.h"

namespace tokenfeed::server {

// A response whose body is JSON.
struct HttpResponse {
  // Returns a response whose body is an error in vLLM's JSON format.
  static HttpResponse Failure(int code, std::string_view message);
  static HttpResponse Failure(const absl::Status& status);

  // The status line and the headers, up to the blank line.
  std::string Head(const HttpRequest& request, bool keeps_alive) const;

  int code = 200;
  Payload body;
  std::string allowed_verb;  // For a 405.
};

}  // namespace tokenfeed::server
