#include "core/hub/options.h"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"

#include "core/base/file.h"

namespace tokenfeed::hub {
namespace {

namespace fs = std::filesystem;

// The first of these variables that is not empty.
std::string Variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return value;
  }
  return "";
}

bool IsOn(std::initializer_list<const char*> names) {
  const std::string value = absl::AsciiStrToLower(Variable(names));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

fs::path PathOr(std::initializer_list<const char*> names, const fs::path& fallback) {
  const std::string value = Variable(names);
  if (value.empty()) return fallback;
  return value.starts_with("~/") ? Variable({"HOME"}) + value.substr(1) : value;
}

void ReadTimeout(const char* name, std::chrono::seconds& timeout) {
  constexpr int64_t kDay = 86'400;
  int64_t seconds = 0;
  if (absl::SimpleAtoi(Variable({name}), &seconds) && seconds > 0) {
    timeout = std::chrono::seconds(std::min(seconds, kDay));
  }
}

void ReadToken(const fs::path& home, Options& options) {
  constexpr size_t kMaxTokenBytes = 16'384;
  if (IsOn({"HF_HUB_DISABLE_IMPLICIT_TOKEN"})) return;
  options.token = Variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  if (options.token.empty()) {
    options.token =
        ReadFile(PathOr({"HF_TOKEN_PATH"}, home / "token"), kMaxTokenBytes).value_or("");
    options.token_is_stored = true;
  }
  absl::StripAsciiWhitespace(&options.token);
}

}  // namespace

fs::path UserCacheFolder() { return PathOr({"XDG_CACHE_HOME"}, PathOr({"HOME"}, "/") / ".cache"); }

Options Options::FromEnvironment() {
  const fs::path home = PathOr({"HF_HOME"}, UserCacheFolder() / "huggingface");

  Options options;
  if (const std::string endpoint = Variable({"HF_ENDPOINT"}); !endpoint.empty()) {
    options.endpoint = endpoint.substr(0, endpoint.find_last_not_of('/') + 1);
  }
  ReadToken(home, options);
  options.certificates = Variable({"SSL_CERT_FILE"});
  options.cache = PathOr({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, home / "hub");
  options.offline = IsOn({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"});
  ReadTimeout("HF_HUB_ETAG_TIMEOUT", options.metadata_timeout);
  ReadTimeout("HF_HUB_DOWNLOAD_TIMEOUT", options.download_timeout);
  return options;
}

}  // namespace tokenfeed::hub
