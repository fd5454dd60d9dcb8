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
#include "core/formats/format.h"
#include "core/formats/main_file.h"
#include "core/hub/cache.h"
#include "core/hub/client.h"
#include "core/hub/model_name.h"

namespace tokenfeed {
namespace hub {
namespace {

namespace fs = std::filesystem;
using absl::StatusCode;

constexpr int kRetries = 5;

// A made-up file name, which is marked as missing in the cache once all the named chat templates of
// a snapshot have been fetched. The mark saves listing their folder again.
std::string OtherTemplates(const ModelName& model) {
  return model.PathOf(file_name::kChatTemplatesFolder) + "/others";
}

fs::path FolderOf(const ModelName& model, const ModelCache& cache, const std::string& commit) {
  const fs::path snapshot = cache.Snapshot(commit);
  return model.subfolder.empty() ? snapshot : snapshot / model.subfolder;
}

absl::Status NoTokenizer() {
  return absl::NotFoundError("the model has no tokenizer in a supported format");
}

// Whether the model has a file of this name, which is then in the snapshot.
using Obtainer = absl::FunctionRef<absl::StatusOr<bool>(std::string_view)>;
// The names of the files in the tokenizer's folder.
using Lister = absl::FunctionRef<absl::StatusOr<std::vector<std::string>>()>;

// Asks for the standard names one by one, which works with every mirror and mostly takes one
// request. Only without any of them are the files listed.
absl::Status ObtainVocabulary(Obtainer obtain, Lister list) {
  for (const std::string_view vocabulary : file_name::kVocabularies) {
    TF_ASSIGN_OR_RETURN(bool found, obtain(vocabulary));
    if (found && vocabulary == file_name::kVocabJson) {
      TF_ASSIGN_OR_RETURN(found, obtain(file_name::kMerges));
    }
    if (found) return absl::OkStatus();
  }
  TF_ASSIGN_OR_RETURN(const std::vector<std::string> names, list());
  const absl::StatusOr<std::string> main = ChooseMainFile(names);
  if (!main.ok()) return absl::IsNotFound(main.status()) ? NoTokenizer() : main.status();
  for (const std::string& name : names) {
    const bool is_merges = FormatOfName(*main) == Format::kVocabJson && name == MergesOf(*main);
    if (name == *main || name == *main + ".json" || is_merges) {
      TF_RETURN_IF_ERROR(obtain(name).status());
    }
  }
  return absl::OkStatus();
}

// Calls `obtain` for each file that the loader would look for, but for the named chat templates.
absl::Status ObtainFiles(Obtainer obtain, Lister list) {
  TF_RETURN_IF_ERROR(ObtainVocabulary(obtain, list));
  for (const std::string_view name : file_name::kConfigurations) {
    TF_RETURN_IF_ERROR(obtain(name).status());
  }
  TF_RETURN_IF_ERROR(obtain(file_name::kAddedTokens).status());
  return obtain(file_name::kChatTemplate).status();
}

struct CachedTokenizer {
  fs::path folder;
  std::vector<std::string> unknown;  // Files that the model may have, though the cache does not.
};

std::optional<CachedTokenizer> FindCached(const ModelCache& cache, const ModelName& model) {
  const std::optional<std::string> commit = cache.CommitOf(model.revision);
  if (!commit) return std::nullopt;
  CachedTokenizer cached{FolderOf(model, cache, *commit)};
  const absl::Status found = ObtainFiles(
      [&](std::string_view name) {
        const std::optional<bool> has = cache.Has(*commit, model.PathOf(name));
        if (!has) cached.unknown.emplace_back(name);
        return has.value_or(false);
      },
      [&] { return NamesIn(cached.folder); });
  if (!cache.Has(*commit, OtherTemplates(model)).has_value()) {
    cached.unknown.emplace_back(file_name::kChatTemplatesFolder);
  }
  return found.ok() ? std::optional(cached) : std::nullopt;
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
    const absl::Status found =
        ObtainFiles([this](std::string_view name) { return Obtain(model_.PathOf(name)); },
                    [this] { return client_.List(model_.subfolder, model_.revision); });
    // A mirror answers for a missing model as for a missing file.
    if (commit_.empty() && (found.ok() || found == NoTokenizer())) {
      return absl::NotFoundError("the Hub has no such model or revision, or none with a tokenizer");
    }
    TF_RETURN_IF_ERROR(found);
    TF_RETURN_IF_ERROR(ObtainNamedTemplates());
    // Last, so that a fetch that fails leaves the revision at its old snapshot, which is whole.
    TF_RETURN_IF_ERROR(Storing(cache_.SetCommit(model_.revision, commit_)));
    return FolderOf(model_, cache_, commit_);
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
    if (cache_.Has(commit_, OtherTemplates(model_)).has_value()) return absl::OkStatus();
    const fs::path folder = model_.PathOf(file_name::kChatTemplatesFolder);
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
    cache_.MarkMissing({.name = OtherTemplates(model_), .commit = commit_}).IgnoreError();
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
  const std::optional<CachedTokenizer> cached = FindCached(cache, model);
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
  return std::ranges::any_of(std::array{".json", ".model", ".tiktoken", ".txt", ".spm", ".gguf"},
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
  // "runs/llama/step-100" is a mistyped path, not a model's subfolder, where "runs" exists.
  std::error_code ignored;
  if (!model || hub::HasFileEnding(source) ||
      (!model->subfolder.empty() && std::filesystem::exists(*path.begin(), ignored))) {
    return absl::ErrnoToStatus(error.value(), path.string());
  }
  absl::StatusOr<std::filesystem::path> folder = hub::Resolve(*model, options);
  if (folder.ok()) return folder;
  return Error(folder.status().code(), "%s is not a file or folder, and %s", Quoted(source),
               folder.status().message());
}

}  // namespace tokenfeed
