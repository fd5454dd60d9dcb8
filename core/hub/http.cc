#include "core/hub/http.h"

#include <curl/curl.h>

#include <array>
#include <new>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"

#include "core/base/status.h"

namespace tokenfeed::hub {
namespace {

std::string PartOf(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, flags) != CURLUE_OK) return "";
  const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
  return text;
}

int StatusCodeOf(CURL* curl) {
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

struct Transfer {
  static size_t OnData(const char* data, size_t /*unit*/, size_t size, Transfer* transfer) {
    if (size > transfer->request->max_body_bytes - transfer->body.size()) return 0;
    transfer->body.append(data, size);
    if (transfer->request->on_progress && StatusCodeOf(transfer->curl) == 200) {
      transfer->request->on_progress(transfer->body.size());
    }
    return size;
  }

  CURL* curl;
  const HttpRequest* request;
  std::string body;
};

void Configure(CURL* curl, const HttpRequest& request) {
  const long timeout = request.timeout.count();
  curl_easy_setopt(curl, CURLOPT_URL, request.url.text.c_str());
  curl_easy_setopt(curl, CURLOPT_NOBODY, request.method == HttpRequest::Method::kHead ? 1L : 0L);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "tokenfeed");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, timeout);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, timeout);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  if (!request.token.empty()) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, request.token.c_str());
  }
}

absl::Status FailureOf(CURLcode code, const HttpRequest& request, const char* detail) {
  if (code == CURLE_WRITE_ERROR) {
    return Error(absl::StatusCode::kDataLoss, "%s sent more than %d bytes", request.url.origin,
                 request.max_body_bytes);
  }
  const bool lasting = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
  return Error(lasting ? absl::StatusCode::kFailedPrecondition : absl::StatusCode::kUnavailable,
               "the request to %s failed: %s", request.url.origin,
               *detail != '\0' ? detail : curl_easy_strerror(code));
}

}  // namespace

absl::StatusOr<Url> Url::Parse(const std::string& text, const Url* base) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> url(curl_url(), curl_url_cleanup);
  if (base != nullptr) curl_url_set(url.get(), CURLUPART_URL, base->text.c_str(), 0);
  const bool parsed = curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0) == CURLUE_OK;
  const std::string scheme = PartOf(url.get(), CURLUPART_SCHEME);
  if (!parsed || (scheme != "http" && scheme != "https")) {
    return InvalidArgument("not an http:// or https:// address");
  }
  return Url{PartOf(url.get(), CURLUPART_URL),
             absl::StrFormat("%s://%s:%s", scheme,
                             absl::AsciiStrToLower(PartOf(url.get(), CURLUPART_HOST)),
                             PartOf(url.get(), CURLUPART_PORT, CURLU_DEFAULT_PORT))};
}

std::string EscapeSegment(std::string_view text) {
  const std::unique_ptr<char, void (*)(void*)> escaped(
      curl_easy_escape(nullptr, std::string(text).c_str(), 0), curl_free);
  if (!escaped) throw std::bad_alloc();
  return escaped.get();
}

std::string HttpResponse::Header(const std::string& name) const {
  const auto header = headers.find(name);
  return header == headers.end() ? "" : header->second;
}

HttpSession::HttpSession(std::filesystem::path certificates)
    : certificates_(std::move(certificates)), curl_(curl_easy_init(), curl_easy_cleanup) {
  if (!curl_) throw std::bad_alloc();
}

absl::StatusOr<HttpResponse> HttpSession::Send(const HttpRequest& request) {
  CURL* curl = curl_.get();
  Transfer transfer{curl, &request};
  std::array<char, CURL_ERROR_SIZE> detail{};
  // Forgets the token, and all that points into this call.
  const absl::Cleanup reset = [curl] { curl_easy_reset(curl); };
  Configure(curl, request);
  if (!certificates_.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, certificates_.c_str());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Transfer::OnData);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    return FailureOf(code, request, detail.data());
  }

  HttpResponse response{.status = StatusCodeOf(curl), .body = std::move(transfer.body)};
  curl_header* header = nullptr;
  while ((header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr) {
    response.headers[absl::AsciiStrToLower(header->name)] = header->value;
  }
  return response;
}

}  // namespace tokenfeed::hub
