#include "server/transport/http/response.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"

#include "core/text/utf8.h"
#include "server/calls/call_log.h"
#include "server/calls/open_call.h"
#include "server/gateway/json_reply.h"

namespace tokenfeed::server {
namespace {

struct HttpCode {
  int number;
  const char* reason;
  const char* error_type;
};

constexpr auto kHttpCodes =
    std::to_array<HttpCode>({{200, "OK", ""},
                             {400, "Bad Request", "BadRequestError"},
                             {401, "Unauthorized", "AuthenticationError"},
                             {404, "Not Found", "NotFoundError"},
                             {405, "Method Not Allowed", "BadRequestError"},
                             {413, "Content Too Large", "BadRequestError"},
                             {415, "Unsupported Media Type", "BadRequestError"},
                             {500, "Internal Server Error", "InternalServerError"},
                             {503, "Service Unavailable", "ServiceUnavailableError"}});

const HttpCode& CodeNumbered(int number) {
  return *std::ranges::find(kHttpCodes, number, &HttpCode::number);
}

int NumberFor(absl::StatusCode code) {
  using enum absl::StatusCode;
  switch (code) {
    case kInvalidArgument:
    case kFailedPrecondition:
    case kOutOfRange:
    case kPermissionDenied:
      return 400;
    case kUnauthenticated:
      return 401;
    case kNotFound:
      return 404;
    case kResourceExhausted:
      return 413;
    case kUnavailable:
    case kCancelled:
    case kDeadlineExceeded:
      return 503;
    default:
      return 500;
  }
}

}  // namespace

HttpResponse HttpResponse::Failure(int code, std::string_view message) {
  constexpr size_t kMaxMessageBytes = 8000;
  JsonReply json;
  json.Raw(R"({"error":{"message":)")
      .Text(message.substr(0, utf8::Floor(message, kMaxMessageBytes)));
  json.Raw(R"(,"type":)")
      .Text(CodeNumbered(code).error_type)
      .Raw(R"(,"param":null,"code":)")
      .Integer(code)
      .Raw("}}");
  return {code, json.TakePayload()};
}

HttpResponse HttpResponse::Failure(const absl::Status& status) {
  return Failure(NumberFor(status.code()), {status.message().data(), status.message().size()});
}

std::string HttpResponse::Head(const HttpRequest& request, bool keeps_alive) const {
  std::string head =
      absl::StrCat("HTTP/1.1 ", code, " ", CodeNumbered(code).reason,
                   "\r\ncontent-type: application/json\r\ncontent-length: ", SizeOf(body), "\r\n");
  const auto add = [&](const char* name, std::string_view value) {
    if (!value.empty()) head.append(name).append(": ").append(value).append("\r\n");
  };
  add(Link::kRequestIdHeader, RequestIdIn(request.request_id));
  add("allow", allowed_verb);
  if (code == 401) add("www-authenticate", "Bearer");
  if (!keeps_alive || request.is_old) add("connection", keeps_alive ? "keep-alive" : "close");
  return head + "\r\n";
}

}  // namespace tokenfeed::server
