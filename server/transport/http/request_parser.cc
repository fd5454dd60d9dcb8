#include "server/transport/http/request_parser.h"

#include <boost/beast/http/basic_parser.hpp>

#include "core/base/status.h"
#include "server/calls/link.h"

namespace tokenfeed::server {

namespace beast = boost::beast;

// NOLINTBEGIN(readability-identifier-naming): these are the library's names.
class RequestParser::Beast final : public beast::http::basic_parser<true> {
 public:
  explicit Beast(HttpRequest& request) : request_(request) {
    header_limit(kMaxHeadBytes);
    body_limit(UINT64_MAX);  // The call enforces --max-request-bytes.
  }

 private:
  using Fault = beast::error_code;
  using Text = beast::string_view;

  void on_request_impl(beast::http::verb /*verb*/, Text verb, Text target, int version,
                       Fault& /*fault*/) override {
    request_.verb = verb;
    request_.path = target.substr(0, target.find('?'));
    request_.is_old = version < 11;
  }

  void on_field_impl(beast::http::field field, Text name, Text value, Fault& /*fault*/) override {
    using enum beast::http::field;
    if (field == authorization) request_.authorization = value;
    if (field == expect) request_.expects_continue = beast::iequals(value, "100-continue");
    if (field == content_encoding) request_.is_encoded |= !beast::iequals(value, "identity");
    if (field == transfer_encoding) {
      has_transfer_encoding_ = true;
      request_.is_encoded |= !beast::iequals(value, "chunked");
    }
    if (beast::iequals(name, Link::kRequestIdHeader)) request_.request_id = value;
    if (beast::iequals(name, Link::kTraceHeader)) request_.trace = value;
  }

  void on_header_impl(Fault& fault) override {
    // Without chunks the body's end is unknown, so the body would be parsed as the next request.
    if (has_transfer_encoding_ && !chunked()) fault = beast::http::error::bad_transfer_encoding;
  }

  size_t on_body_impl(Text bytes, Fault& /*fault*/) override {
    request_.body.Append(bytes);
    return bytes.size();
  }

  size_t on_chunk_body_impl(uint64_t /*left*/, Text bytes, Fault& fault) override {
    return on_body_impl(bytes, fault);
  }

  void on_response_impl(int /*code*/, Text /*reason*/, int /*version*/, Fault& /*fault*/) override {
  }
  void on_body_init_impl(const boost::optional<uint64_t>& /*length*/, Fault& /*fault*/) override {}
  void on_chunk_header_impl(uint64_t /*size*/, Text /*extensions*/, Fault& /*fault*/) override {}
  void on_finish_impl(Fault& /*fault*/) override {}

  HttpRequest& request_;
  bool has_transfer_encoding_ = false;
};
// NOLINTEND(readability-identifier-naming)

RequestParser::RequestParser() : beast_(std::make_unique<Beast>(request_)) {}
RequestParser::~RequestParser() = default;

absl::StatusOr<size_t> RequestParser::Take(std::string_view bytes) {
  beast::error_code fault;
  const size_t taken = beast_->put(boost::asio::buffer(bytes.data(), bytes.size()), fault);
  if (fault == beast::http::error::need_more && bytes.size() - taken > kMaxHeadBytes) {
    fault = beast::http::error::header_limit;  // The library does not bound a chunk's header.
  }
  if (fault == beast::http::error::header_limit) {
    return InvalidArgument("the request's headers have more than %d bytes", kMaxHeadBytes);
  }
  if (fault && fault != beast::http::error::need_more) {
    return InvalidArgument("the request is not in HTTP/1.1: %s", fault.message());
  }
  if (has_head()) {
    request_.keeps_alive = beast_->keep_alive();
    if (const auto length = beast_->content_length()) request_.content_length = *length;
  }
  return taken;
}

bool RequestParser::has_head() const { return beast_->is_header_done(); }
bool RequestParser::is_done() const { return beast_->is_done(); }

}  // namespace tokenfeed::server
