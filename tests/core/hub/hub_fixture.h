#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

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

// Answers as the Hub does for a model with these files.
inline MockServer::Handler Model(const Files& files = kFiles, const std::string& commit = kCommit) {
  return [=](const Request& request) -> Reply {
    const auto file = files.find(std::filesystem::path(request.path).filename());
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
