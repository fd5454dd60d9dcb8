#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/hub/http.h"
#include "core/hub/options.h"

namespace tokenfeed::hub {

// What the Hub says of a file. `commit` and `etag` are fit to be file names.
struct RemoteFile {
  std::string name;
  std::string revision;  // As it was asked for.
  bool exists = false;
  std::string commit;  // Empty only if the file is missing and a mirror did not say.
  std::string etag;
  std::optional<uint64_t> size;
};

// Asks the Hub for the files of one model. A request whose failure may be temporary is tried again
// after 1, 2, 4, 8, 8... seconds, or when the Hub says. If the Hub rejects a stored login, the
// client goes on without it, as public models need none. Not thread-safe.
class Client {
 public:
  // `options` must outlive the client.
  Client(const Options& options, std::string repository, int retries);

  absl::StatusOr<RemoteFile> Describe(std::string_view name, const std::string& revision);

  // The content of a file that exists, checked against its description.
  absl::StatusOr<std::string> Download(const RemoteFile& file);

  // The names of the files directly in a folder. There are none if the folder does not exist.
  absl::StatusOr<std::vector<std::string>> List(std::string_view folder,
                                                const std::string& revision);

 private:
  std::string AddressOf(const RemoteFile& file) const;
  absl::StatusOr<HttpResponse> Request(const std::string& address, HttpRequest request,
                                       const RemoteFile& file);
  absl::StatusOr<HttpResponse> FollowRedirects(HttpRequest request);
  // Stops sending a stored token if `response` is the first to reject it, and says whether it did.
  bool DropsLogin(const HttpResponse& response);
  absl::Status Refusal(const HttpResponse& response, const RemoteFile& file) const;

  const Options& options_;
  std::string repository_;
  int retries_;
  bool login_is_rejected_ = false;
  HttpSession session_;
};

}  // namespace tokenfeed::hub
