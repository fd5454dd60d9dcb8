#include "core/hub/source.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_join.h"

#include "core/base/status.h"
#include "core/formats/file_names.h"
#include "core/hub/cache.h"
#include "core/hub/client.h"
#include "core/hub/model_name.h"

namespace tokenfeed {
namespace hub {
namespace {

namespace fs = std::filesystem;
using absl::StatusCode;

constexpr int kRetries = 5;

// The cache marks this name as missing once a snapshot has all the templates of that folder.
const std::string& OtherTemplates() {
  static const std::string name = fs::path(file_name::kChatTemplatesFolder) / "others";
  return name;
}

// Calls `obtain`, which says whether a file is there, for each file that the loader would look for.
// Returns whether there is a tokenizer.
absl::StatusOr<bool> ObtainFiles(absl::FunctionRef<absl::StatusOr<bool>(std::string_view)> obtain) {
  for (const std::string_view vocabulary : file_name::kVocabularies) {
    TF_ASSIGN_OR_RETURN(bool found, obtain(vocabulary));
    if (found && vocabulary == file_name::kVocabJson) {
      TF_ASSIGN_OR_RETURN(found, obtain(file_name::kMerges));
    }
    if (!found) continue;
    for (const std::string_view name : file_name::kConfigurations) {
      TF_RETURN_IF_ERROR(obtain(name).status());
    }
    TF_RETURN_IF_ERROR(obtain(file_name::kAddedTokens).status());
    TF_RETURN_IF_ERROR(obtain(file_name::kChatTemplate).status());
    return true;
  }
  return false;
}

struct CachedTokenizer {
  fs::path folder;
  std::vector<std::string> unknown;  // Files that the model may have, though the cache does not.
};

std::optional<CachedTokenizer> FindCached(const ModelCache& cache, const std::string& revision) {
  const std::optional<std::string> commit = cache.CommitOf(revision);
  if (!commit) return std::nullopt;
  CachedTokenizer cached{cache.Snapshot(*commit)};
  const absl::StatusOr<bool> found = ObtainFiles([&](std::string_view name) {
    const std::optional<bool> has = cache.Has(*commit, name);
    if (!has) cached.unknown.emplace_back(name);
    return has.value_or(false);
  });
  if (!cache.Has(*commit, OtherTemplates()).has_value()) {
    cached.unknown.emplace_back(file_name::kChatTemplatesFolder);
  }
  return *found ? std::optional(cached) : std::nullopt;
}

// Brings a tokenizer's files, all of one commit, into the cache.
class Fetcher {
 public:
  Fetcher(const ModelName& model, const ModelCache& cache, const Options& options, int retries)
      : model_(model),
        cache_(cache),
        options_(options),
        client_(options, model.repository, retries) {}

  absl::StatusOr<fs::path> Run() {
    TF_ASSIGN_OR_RETURN(const bool found,
                        ObtainFiles([this](std::string_view name) { return Obtain(name); }));
    if (!found) {
      return absl::NotFoundError(
          commit_.empty() ? "the Hub has no such model or revision, or none with a tokenizer"
                          : "the model has no tokenizer in a supported format");
    }
    TF_RETURN_IF_ERROR(ObtainNamedTemplates());
    // Last, so that a fetch that fails leaves the revision at its old snapshot, which is whole.
    TF_RETURN_IF_ERROR(Storing(cache_.SetCommit(model_.revision, commit_)));
    return cache_.Snapshot(commit_);
  }

 private:
  static absl::Status Storing(const absl::Status& status) {
    return WithContext("cannot write to the cache, which HF_HOME can move", status);
  }

  absl::StatusOr<bool> Obtain(std::string_view name) {
    if (!commit_.empty()) {
      if (const std::optional<bool> has = cache_.Has(commit_, name)) return *has;
    }
    TF_ASSIGN_OR_RETURN(const RemoteFile file, Describe(name));
    if (!file.exists) {
      // The mark only saves a request, and the cache may be read-only.
      if (!file.commit.empty()) cache_.MarkMissing(file).IgnoreError();
      return false;
    }
    if (cache_.Has(commit_, name) == true) return true;
    if (!cache_.HasContent(file)) {
      TF_ASSIGN_OR_RETURN(const std::string content, client_.Download(file));
      TF_RETURN_IF_ERROR(Storing(cache_.AddContent(file, content)));
    }
    TF_RETURN_IF_ERROR(Storing(cache_.AddToSnapshot(file)));
    return true;
  }

  absl::Status ObtainNamedTemplates() {
    if (cache_.Has(commit_, OtherTemplates()).has_value()) return absl::OkStatus();
    const fs::path folder = file_name::kChatTemplatesFolder;
    const absl::StatusOr<std::vector<std::string>> names =
        client_.List(folder.string(), model_.revision);
    // Some mirrors serve files but list none, and few models have such templates.
    if (!names.ok()) {
      options_.on_warning(absl::StrFormat("%s: loading without any templates in %s, because %s",
                                          model_.repository, folder.string(),
                                          names.status().message()));
      return absl::OkStatus();
    }
    for (const std::string& name : *names) {
      if (!name.ends_with(file_name::kChatTemplateEnding)) continue;
      TF_RETURN_IF_ERROR(Obtain((folder / name).string()).status());
    }
    cache_.MarkMissing({.name = OtherTemplates(), .commit = commit_}).IgnoreError();
    return absl::OkStatus();
  }

  // The first answer settles the commit, which holds even if the branch moves on.
  absl::StatusOr<RemoteFile> Describe(std::string_view name) {
    TF_ASSIGN_OR_RETURN(RemoteFile file, client_.Describe(name, model_.revision));
    if (commit_.empty()) commit_ = file.commit;
    if (file.commit.empty() || file.commit == commit_) return file;
    TF_ASSIGN_OR_RETURN(file, client_.Describe(name, commit_));
    file.commit = commit_;
    return file;
  }

  const ModelName& model_;
  const ModelCache& cache_;
  const Options& options_;
  Client client_;
  std::string commit_;
};

absl::StatusOr<fs::path> Resolve(const ModelName& model, const Options& options) {
  const ModelCache cache(options.cache, model.repository);
  const std::optional<CachedTokenizer> cached = FindCached(cache, model.revision);
  const bool settled = cached && cached->unknown.empty() && IsCommit(model.revision);
  const auto warn = [&](const std::string& message) {
    options.on_warning(absl::StrFormat("%s: %s", model.repository, message));
  };

  if (!options.offline && !settled) {
    // With a copy at hand, starting now is better than waiting for the Hub.
    absl::StatusOr<fs::path> fetched = Fetcher(model, cache, options, cached ? 0 : kRetries).Run();
    if (fetched.ok() || !cached) return fetched;
    warn(absl::StrFormat("using the cached copy, because %s", fetched.status().message()));
  }
  if (!cached) {
    return Error(StatusCode::kUnavailable, "HF_HUB_OFFLINE is set, and the model is not in %s",
                 options.cache.string());
  }
  if (!cached->unknown.empty()) {
    warn("loading without files that the model may have but the cache lacks: " +
         absl::StrJoin(cached->unknown, ", "));
  }
  return cached->folder;
}

bool HasFileEnding(std::string_view source) {
  return std::ranges::any_of(std::array{".json", ".model", ".tiktoken", ".txt"},
                             [&](const char* ending) { return source.ends_with(ending); });
}

}  // namespace
}  // namespace hub

absl::StatusOr<std::filesystem::path> ResolveSource(std::string_view source,
                                                    const hub::Options& options) {
  std::filesystem::path path(source);
  std::error_code error;
  if (std::filesystem::exists(std::filesystem::symlink_status(path, error))) return path;

  const std::optional<hub::ModelName> model = hub::ModelName::Parse(source);
  if (!model || hub::HasFileEnding(source)) {
    return absl::ErrnoToStatus(error.value(), path.string());
  }
  absl::StatusOr<std::filesystem::path> folder = hub::Resolve(*model, options);
  if (folder.ok()) return folder;
  return Error(folder.status().code(), "%s is not a file or folder, and %s", Quoted(source),
               folder.status().message());
}

}  // namespace tokenfeed
