#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#include "core/base/file.h"
#include "core/base/sha256.h"
#include "core/hub/source.h"
#include "tests/core/hub/mock_server.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace tokenfeed::hub {

using Request = MockServer::Request;
using Reply = MockServer::Reply;
using Files = std::map<std::string, std::string>;

inline const std::string kCommit(40, 'a');
inline const std::string kNextCommit(40, 'b');
inline const Files kFiles = {{"tokenizer.json", "the tokenizer"},
                             {"tokenizer_config.json", "its settings"},
                             {"vocab.txt", "a spare vocabulary"}};

inline Reply Listing(const Files& files, const std::string& folder) {
  std::vector<std::string> entries;
  for (const auto& [path, content] : files) {
    if (std::filesystem::path(path).parent_path() != folder) continue;
    entries.push_back(R"({"type": "file", "path": ")" + path + R"("})");
  }
  if (entries.empty()) return {404, {{"X-Error-Code", "EntryNotFound"}}};
  return {200, {}, "[" + absl::StrJoin(entries, ",") + "]"};
}

// Answers as the Hub does for a model with these files.
inline MockServer::Handler Model(const Files& files = kFiles, const std::string& commit = kCommit) {
  return [=](const Request& request) -> Reply {
    // "/owner/model/resolve/REVISION/PATH" or "/api/models/owner/model/tree/REVISION/PATH"
    const bool is_listing = request.path.starts_with("/api/");
    const std::vector<std::string> parts =
        absl::StrSplit(request.path, absl::MaxSplits('/', is_listing ? 7 : 5));
    if (is_listing) return Listing(files, parts.size() == 8 ? parts.back() : "");
    const auto file = files.find(parts.back());
    if (file == files.end()) {
      return {404, {{"X-Error-Code", "EntryNotFound"}, {"X-Repo-Commit", commit}}};
    }
    return {200,
            {{"ETag", '"' + Sha256Of(file->second) + '"'}, {"X-Repo-Commit", commit}},
            file->second};
  };
}

inline MockServer::Handler Always(const Reply& reply) {
  return [=](const Request&) { return reply; };
}

// A mock Hub with the model "owner/model", an empty cache, and a clock that only notes the waits.
class HubTest : public testing::Test {
 protected:
  HubTest() {
    options_.endpoint = hub_.url();
    options_.cache = cache_.path();
    options_.on_warning = [this](std::string_view text) { warnings_.emplace_back(text); };
    options_.sleep = [this](std::chrono::seconds time) {
      waits_.push_back(static_cast<int>(time.count()));
    };
  }

  absl::StatusOr<std::filesystem::path> Resolve(const std::string& source = "owner/model") {
    return ResolveSource(source, options_);
  }

  std::filesystem::path Cached(const std::string& path) const {
    return cache_.path() / "models--owner--model" / path;
  }

  static std::string Content(const std::filesystem::path& path) {
    return Must(ReadFile(path, 999));
  }

  MockServer hub_{Model()};
  TempFolder cache_;
  Options options_;
  std::vector<std::string> warnings_;
  std::vector<int> waits_;
};

}  // namespace tokenfeed::hub
