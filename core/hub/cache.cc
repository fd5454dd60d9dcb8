#include "core/hub/cache.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

#include "core/base/file.h"
#include "core/hub/model_name.h"

namespace tokenfeed::hub {
namespace {

namespace fs = std::filesystem;

bool IsFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

}  // namespace

ModelCache::ModelCache(const fs::path& root, const std::string& repository)
    : folder_(root / ("models--" + absl::StrReplaceAll(repository, {{"/", "--"}}))) {}

std::optional<std::string> ModelCache::CommitOf(const std::string& revision) const {
  constexpr size_t kMaxRefBytes = 64;
  if (IsCommit(revision)) return revision;
  std::string commit = ReadFile(folder_ / "refs" / revision, kMaxRefBytes).value_or("");
  absl::StripAsciiWhitespace(&commit);
  return IsCommit(commit) ? std::optional(commit) : std::nullopt;
}

absl::Status ModelCache::SetCommit(const std::string& revision, const std::string& commit) const {
  if (IsCommit(revision) || CommitOf(revision) == commit) return absl::OkStatus();
  return WriteFileAtomically(folder_ / "refs" / revision, commit);
}

fs::path ModelCache::Snapshot(const std::string& commit) const {
  return folder_ / "snapshots" / commit;
}

std::optional<bool> ModelCache::Has(const std::string& commit, std::string_view name) const {
  if (IsFile(Snapshot(commit) / name)) return true;
  if (IsFile(folder_ / ".no_exist" / commit / name)) return false;
  return std::nullopt;
}

bool ModelCache::HasContent(const RemoteFile& file) const {
  return IsFile(folder_ / "blobs" / file.etag);
}

absl::Status ModelCache::AddContent(const RemoteFile& file, std::string_view content) const {
  return WriteFileAtomically(folder_ / "blobs" / file.etag, content);
}

absl::Status ModelCache::AddToSnapshot(const RemoteFile& file) const {
  const fs::path link = Snapshot(file.commit) / file.name;
  std::error_code error;
  fs::create_directories(link.parent_path(), error);
  const fs::path blob = (folder_ / "blobs" / file.etag).lexically_relative(link.parent_path());
  if (!error) fs::create_symlink(blob, link, error);
  // Another process may have made the link first.
  return IsFile(link) ? absl::OkStatus() : absl::ErrnoToStatus(error.value(), link.string());
}

absl::Status ModelCache::MarkMissing(const RemoteFile& file) const {
  return WriteFileAtomically(folder_ / ".no_exist" / file.commit / file.name, "");
}

}  // namespace tokenfeed::hub
