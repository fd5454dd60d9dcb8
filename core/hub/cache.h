#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

#include "core/hub/client.h"

namespace tokenfeed::hub {

// One model's folder in the cache that huggingface_hub keeps:
//
//   models--OWNER--NAME/blobs/ETAG               a file's content
//                       snapshots/COMMIT/FILE    a link to its blob
//                       .no_exist/COMMIT/FILE    empty: the commit has no such file
//                       refs/REVISION            the commit that a branch or tag was last seen at
//
// Every change is atomic, so processes share it without locks.
class ModelCache {
 public:
  ModelCache(const std::filesystem::path& root, const std::string& repository);

  std::optional<std::string> CommitOf(const std::string& revision) const;
  absl::Status SetCommit(const std::string& revision, const std::string& commit) const;

  std::filesystem::path Snapshot(const std::string& commit) const;

  // Whether the commit has the file, which is then in its snapshot. Nothing if that is not known.
  std::optional<bool> Has(const std::string& commit, std::string_view name) const;

  bool HasContent(const RemoteFile& file) const;
  absl::Status AddContent(const RemoteFile& file, std::string_view content) const;

  // Puts a file whose content is here into its snapshot.
  absl::Status AddToSnapshot(const RemoteFile& file) const;
  absl::Status MarkMissing(const RemoteFile& file) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace tokenfeed::hub
