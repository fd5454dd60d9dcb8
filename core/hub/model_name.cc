#include "core/hub/model_name.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace tokenfeed::hub {
namespace {

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

// "--" is what the cache writes for a slash.
bool IsRepositoryPart(const std::string& part) {
  constexpr size_t kMaxSize = 96;
  return !part.empty() && part.size() <= kMaxSize && IsWordCharacter(part.front()) &&
         IsWordCharacter(part.back()) && !absl::StrContains(part, "--") &&
         !absl::StrContains(part, "..") && std::ranges::all_of(part, [](char c) {
           return IsWordCharacter(c) || c == '-' || c == '.';
         });
}

bool IsPathPart(const std::string& part) {
  return !part.empty() && part.front() != '.' &&
         std::ranges::none_of(part, [](char c) { return c == ' ' || absl::ascii_iscntrl(c); });
}

}  // namespace

std::optional<ModelName> ModelName::Parse(std::string_view text) {
  const size_t at = text.find('@');
  std::vector<std::string> path = absl::StrSplit(std::string(text.substr(0, at)), '/');
  const auto subfolder = path.begin() + (path.size() == 1 ? 1 : 2);
  ModelName name{absl::StrJoin(path.begin(), subfolder, "/"),
                 std::string(at == std::string_view::npos ? "main" : text.substr(at + 1)),
                 absl::StrJoin(subfolder, path.end(), "/")};
  const std::vector<std::string> revision = absl::StrSplit(name.revision, '/');
  if (!std::all_of(path.begin(), subfolder, IsRepositoryPart) ||
      !std::all_of(subfolder, path.end(), IsPathPart) ||
      !std::ranges::all_of(revision, IsPathPart)) {
    return std::nullopt;
  }
  return name;
}

std::string ModelName::PathOf(std::string_view name) const {
  return (subfolder.empty() ? "" : subfolder + "/") + std::string(name);
}

bool IsCommit(std::string_view text) {
  return text.size() == 40 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace tokenfeed::hub
