#include "core/dataset/digest_memo.h"

#include <algorithm>

#include "core/base/pacing.h"
#include "core/base/sha256.h"
#include "core/base/status.h"
#include "core/dataset/cache_file.h"

namespace tokenfeed {
namespace {

// Whether any later write must change the stamp. A write within the same tick of the file system's
// clock would not, and some file systems count whole seconds.
bool IsSettled(const FileStamp& stamp, absl::Time now) {
  const bool coarse = stamp.changed_ns % 1'000'000'000 == 0;
  return absl::FromUnixNanos(stamp.changed_ns) + absl::Milliseconds(coarse ? 2000 : 50) < now;
}

}  // namespace

DigestMemo::DigestMemo(const CacheFolder& folder, std::span<const DataFile> files,
                       absl::Time listed)
    : folder_(folder), files_(files), listed_(listed) {
  Sha256 key;
  for (const DataFile& file : files) {
    Checkpoint();
    key.Add(SafeFormat("%d %d %s\n", file.stamp.size, file.path.size(), file.path));
  }
  key_ = std::move(key).Finish();
}

std::vector<std::string> DigestMemo::Load() {
  const auto file = CacheFile::Open(folder_, CacheFolder::NameFor(key_, CacheFolder::kDigests));
  if (!file) return {};
  std::vector<std::string> digests;
  PacedResize(digests, files_.size());
  const auto stored = file->header<Stored<Entry>>();
  Buffer<Entry> entries;
  if (!file->Append(stored, 0, stored.size, entries).ok()) return digests;
  others_.clear();
  for (const Entry& entry : entries) {
    Checkpoint();
    if (entry.stamp == files_[entry.file].stamp) {
      digests[entry.file].assign(entry.digest.begin(), entry.digest.end());
    } else {
      others_.push_back(entry);
    }
  }
  return digests;
}

absl::Status DigestMemo::Save(std::span<const std::string> digests) {
  constexpr size_t kOthersPerFile = 3;
  Buffer<Entry> entries;
  for (size_t i = 0; i < files_.size(); ++i) {
    CheckpointNear(i);
    if (!IsSettled(files_[i].stamp, listed_)) continue;
    entries.push_back({i, files_[i].stamp});
    std::ranges::copy(digests[i], entries.back().digest.begin());
  }
  PacedAppend(entries, {others_.data(), std::min(others_.size(), kOthersPerFile * files_.size())});
  TF_ASSIGN_OR_RETURN(const auto draft, CacheDraft::Create(folder_));
  TF_ASSIGN_OR_RETURN(const uint64_t position, draft->Append(std::as_bytes(std::span(entries))));
  return draft
      ->Commit(CacheFolder::NameFor(key_, CacheFolder::kDigests),
               Stored<Entry>{position, entries.size()})
      .status();
}

}  // namespace tokenfeed
