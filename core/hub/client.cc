#include "core/hub/client.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"

#include "core/base/sha256.h"
#include "core/base/status.h"
#include "core/formats/file_names.h"
#include "core/formats/json.h"
#include "core/hub/model_name.h"

namespace tokenfeed::hub {
namespace {

using absl::StatusCode;
using std::chrono::seconds;

constexpr int kMaxRedirects = 10;
constexpr seconds kLongestBackoff{8};
// The Hub counts requests in windows of five minutes.
constexpr seconds kLongestWait{310};

constexpr std::string_view kLoginRejected =
    "the Hub rejects the stored login, which may have expired: run `hf auth login` or set HF_TOKEN";

std::optional<uint64_t> NumberIn(const std::string& text) {
  uint64_t number = 0;
  return absl::SimpleAtoi(text, &number) ? std::optional(number) : std::nullopt;
}

bool IsRedirect(int status) {
  return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

bool MayPass(int status) {
  return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

// From `RateLimit: "resolvers";r=0;t=55`, if no requests remain, or else from `Retry-After: 55`.
std::optional<seconds> RequestedWait(const HttpResponse& response) {
  std::optional<uint64_t> wait = NumberIn(response.Header("retry-after"));
  const std::string limit = absl::StrReplaceAll(response.Header("ratelimit"), {{" ", ""}});
  constexpr std::string_view kExhausted = ";r=0;t=";
  if (const size_t at = limit.find(kExhausted); response.status == 429 && at != std::string::npos) {
    const std::string rest = limit.substr(at + kExhausted.size());
    wait = NumberIn(rest.substr(0, rest.find_first_of(";,")));
  }
  if (!wait) return std::nullopt;
  return seconds(std::min<uint64_t>(*wait, INT32_MAX) + 1);
}

// A large file lies elsewhere, and the Hub's redirect to it says what it is.
std::string EtagOf(const HttpResponse& response) {
  std::string etag = response.Header("x-linked-etag");
  if (etag.empty()) etag = response.Header("etag");
  if (etag.starts_with("W/")) etag.erase(0, 2);
  std::erase(etag, '"');
  return etag;
}

bool IsFileName(std::string_view etag) {
  constexpr size_t kMaxSize = 128;
  return !etag.empty() && etag.size() <= kMaxSize && std::ranges::all_of(etag, [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_';
  });
}

// Mirrors give no error code.
bool IsMissingFile(const HttpResponse& response) {
  const std::string code = response.Header("x-error-code");
  return response.status == 404 && (code.empty() || code == "EntryNotFound");
}

absl::Status CheckContent(const HttpResponse& response, const RemoteFile& file) {
  constexpr size_t kSha256Digits = 64;
  if (const std::string commit = response.Header("x-repo-commit");
      !commit.empty() && commit != file.commit) {
    return Error(StatusCode::kUnavailable, "the model changed while %s was fetched", file.name);
  }
  if ((file.size && response.body.size() != file.size) ||
      (file.etag.size() == kSha256Digits && Sha256Of(response.body) != file.etag)) {
    return Error(StatusCode::kDataLoss, "%s arrived damaged: it lacks the size or digest announced",
                 file.name);
  }
  return absl::OkStatus();
}

std::string EscapePath(std::string_view path) {
  return absl::StrReplaceAll(EscapeSegment(path), {{"%2F", "/"}});
}

// [{"type": "file", "path": "folder/name"}, ...]. Only the last part of a path is kept, so that no
// answer can name a place outside the cache.
absl::StatusOr<std::vector<std::string>> ReadListing(const std::string& body) {
  std::vector<std::string> names;
  TF_RETURN_IF_ERROR(ParseJson(R"({"listing":)" + body + "}", [&](const JsonObject& root) {
    root["listing"].ForEachItem([&](const Json& item) {
      const JsonObject entry = item.Object();
      if (entry["type"].String() != "file") return;
      names.push_back(std::filesystem::path(entry["path"].String()).filename());
    });
  }));
  return names;
}

}  // namespace

Client::Client(const Options& options, std::string repository, int retries)
    : options_(options),
      repository_(std::move(repository)),
      retries_(retries),
      session_(options.certificates) {}

absl::StatusOr<RemoteFile> Client::Describe(std::string_view name, const std::string& revision) {
  RemoteFile file{.name = std::string(name), .revision = revision};
  TF_ASSIGN_OR_RETURN(const HttpResponse response,
                      Request(AddressOf(file), {.timeout = options_.metadata_timeout}, file));
  file.exists = response.status == 200 || IsRedirect(response.status);
  if (!file.exists && !IsMissingFile(response)) return Refusal(response, file);
  file.commit = response.Header("x-repo-commit");
  if (!file.exists && file.commit.empty()) return file;

  file.etag = EtagOf(response);
  if (!IsCommit(file.commit) || (file.exists && !IsFileName(file.etag))) {
    return Error(StatusCode::kFailedPrecondition,
                 "the answer for %s is not a Hub's, as it has commit %s and ETag %s: check "
                 "HF_ENDPOINT and any proxy",
                 name, Quoted(file.commit), Quoted(file.etag));
  }
  file.size = NumberIn(response.Header("x-linked-size"));
  if (!file.size && response.status == 200) file.size = NumberIn(response.Header("content-length"));
  if (file.size > kMaxTokenizerFileBytes) {
    return InvalidArgument("%s is larger than the limit of %d bytes", name, kMaxTokenizerFileBytes);
  }
  return file;
}

absl::StatusOr<std::string> Client::Download(const RemoteFile& file) {
  const auto report = [&](uint64_t bytes, bool done) {
    options_.on_progress({repository_, file.name, bytes, file.size.value_or(0), done});
  };
  TF_ASSIGN_OR_RETURN(HttpResponse response,
                      Request(AddressOf(file),
                              {.method = HttpRequest::Method::kGet,
                               .timeout = options_.download_timeout,
                               .max_body_bytes = kMaxTokenizerFileBytes,
                               .on_progress = [&](uint64_t bytes) { report(bytes, false); }},
                              file));
  if (response.status != 200) return Refusal(response, file);
  TF_RETURN_IF_ERROR(CheckContent(response, file));
  report(response.body.size(), true);
  return std::move(response.body);
}

absl::StatusOr<std::vector<std::string>> Client::List(std::string_view folder,
                                                      const std::string& revision) {
  constexpr size_t kMaxListingBytes = size_t{16} << 20;
  const RemoteFile subject{.name = "the list of files", .revision = revision};
  const std::string address =
      absl::StrFormat("%s/api/models/%s/tree/%s%s%s", options_.endpoint, repository_,
                      EscapeSegment(revision), folder.empty() ? "" : "/", EscapePath(folder));
  TF_ASSIGN_OR_RETURN(const HttpResponse response, Request(address,
                                                           {.method = HttpRequest::Method::kGet,
                                                            .timeout = options_.metadata_timeout,
                                                            .max_body_bytes = kMaxListingBytes},
                                                           subject));
  if (IsMissingFile(response)) return std::vector<std::string>();
  if (response.status != 200) return Refusal(response, subject);
  return ReadListing(response.body);
}

std::string Client::AddressOf(const RemoteFile& file) const {
  return absl::StrFormat("%s/%s/resolve/%s/%s", options_.endpoint, repository_,
                         EscapeSegment(file.revision), EscapePath(file.name));
}

absl::StatusOr<HttpResponse> Client::Request(const std::string& address, HttpRequest request,
                                             const RemoteFile& file) {
  const absl::StatusOr<Url> url = Url::Parse(address);
  if (!url.ok()) return WithContext("HF_ENDPOINT", url.status());
  if (!std::ranges::all_of(options_.token, absl::ascii_isgraph)) {
    return Error(StatusCode::kUnauthenticated,
                 "the Hub token holds a space or a strange character");
  }
  request.url = *url;

  seconds backoff{1};
  for (int retry = 0;; ++retry, backoff = std::min(2 * backoff, kLongestBackoff)) {
    absl::StatusOr<HttpResponse> response = FollowRedirects(request);
    if (response.ok() && DropsLogin(*response)) response = FollowRedirects(request);
    const bool may_pass =
        response.ok() ? MayPass(response->status) : absl::IsUnavailable(response.status());
    const seconds wait = response.ok() ? RequestedWait(*response).value_or(backoff) : backoff;
    if (!may_pass || retry == retries_ || wait > kLongestWait) return response;
    const absl::Status reason = response.ok() ? Refusal(*response, file) : response.status();
    options_.on_warning(absl::StrFormat("%s: %s; trying again in %d s", repository_,
                                        reason.message(), wait.count()));
    options_.sleep(wait);
  }
}

bool Client::DropsLogin(const HttpResponse& response) {
  if (response.status != 401 || options_.token.empty() || !options_.token_is_stored ||
      std::exchange(login_is_rejected_, true)) {
    return false;
  }
  options_.on_warning(absl::StrFormat("%s: %s; trying without it", repository_, kLoginRejected));
  return true;
}

absl::StatusOr<HttpResponse> Client::FollowRedirects(HttpRequest request) {
  const std::string hub = request.url.origin;
  for (int hop = 0; hop <= kMaxRedirects; ++hop) {
    const bool is_trusted = request.url.origin == hub ||
                            std::ranges::count(options_.hub_origins, request.url.origin) > 0;
    request.token = is_trusted && !login_is_rejected_ ? options_.token : "";
    TF_ASSIGN_OR_RETURN(HttpResponse response, session_.Send(request));
    const bool describes_file =
        request.method == HttpRequest::Method::kHead && response.headers.contains("x-linked-etag");
    if (!IsRedirect(response.status) || describes_file) return response;

    const absl::StatusOr<Url> next = Url::Parse(response.Header("location"), &request.url);
    if (!next.ok() || (hub.starts_with("https:") && !next->origin.starts_with("https:"))) {
      return Error(StatusCode::kFailedPrecondition, "%s redirects to an unsafe address",
                   request.url.origin);
    }
    request.url = *next;
  }
  return Error(StatusCode::kFailedPrecondition, "%s redirects more than %d times", hub,
               kMaxRedirects);
}

absl::Status Client::Refusal(const HttpResponse& response, const RemoteFile& file) const {
  const std::string code = response.Header("x-error-code");
  const std::string message = response.Header("x-error-message");
  const bool has_token = !options_.token.empty();
  if (login_is_rejected_ && response.status == 401) {
    return Error(StatusCode::kUnauthenticated, "the model is gated, private or missing, and %s",
                 kLoginRejected);
  }
  if (code == "GatedRepo") {
    return Error(StatusCode::kPermissionDenied,
                 "the model is gated: ask for access on its page on the Hub, and %s",
                 has_token ? "check that your token may read gated models" : "set HF_TOKEN");
  }
  if (code == "RevisionNotFound") {
    return Error(StatusCode::kNotFound, "the model has no revision %s", Quoted(file.revision));
  }
  if (response.status == 401 && message.starts_with("Invalid credentials")) {
    return Error(StatusCode::kUnauthenticated,
                 "the Hub rejects the token from HF_TOKEN or the token file");
  }
  // To a stranger, the Hub does not say whether a private model exists.
  if (code == "RepoNotFound" || response.status == 401) {
    return Error(StatusCode::kNotFound,
                 "the Hub has no such model: it is misspelt or missing, or it is private and %s",
                 has_token ? "your token may not read it" : "needs HF_TOKEN");
  }
  const std::string detail = message.empty() ? "" : " " + Quoted(message);
  if (response.status == 429) {
    return Error(StatusCode::kUnavailable, "the Hub's rate limit is reached (HTTP 429%s)%s", detail,
                 has_token ? "" : ", and is higher with HF_TOKEN");
  }
  return Error(response.status == 403 ? StatusCode::kPermissionDenied : StatusCode::kUnavailable,
               "the Hub answers HTTP %d%s for %s", response.status, detail, file.name);
}

}  // namespace tokenfeed::hub
