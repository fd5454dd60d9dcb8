// The folder that holds the cache. Any number of processes may share it, and none depends on
// another: a file lock only asks the others to leave a file alone.

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

#include "core/cache/held_file.h"

namespace tokenfeed {

class CacheFile;

// What a CacheFolder's messages call the limits, such as the names of the settings that give them.
struct CacheLimitNames {
  std::string max_bytes = "the cache";
  std::string max_memory;  // The limit on what stays in memory. Empty if there is none.
};

// Files are named by a SHA-256 and one of these endings. Others are neither counted nor removed.
// No function here passes a checkpoint. Thread-safe.
class CacheFolder {
 public:
  static constexpr std::string_view kTokens = ".tokens";
  static constexpr std::string_view kPlan = ".plan";
  static constexpr std::string_view kSeen = ".seen";
  // These two are cleared away once nobody holds them.
  static constexpr std::string_view kDraft = ".draft";
  static constexpr std::string_view kLock = ".lock";

  using Warn = std::function<void(std::string_view)>;

  // Creates the folder if it can, and warns if it cannot be written.
  CacheFolder(const std::filesystem::path& path, uint64_t max_bytes, Warn warn,
              CacheLimitNames names = {});

  // The file name for what `key` describes. Names differ between releases, since a release may
  // tokenize differently.
  static std::string NameFor(std::string_view key, std::string_view ending);

  std::string PathOf(const std::string& name) const { return path_ + '/' + name; }

  // Opens a file for writing. The folder is made again if it was deleted.
  absl::StatusOr<HeldFile> Create(const std::string& name);

  // Reserves room for `bytes` more within `max_bytes`, evicting the least recently used files if
  // need be. OUT_OF_RANGE if that cannot make enough room.
  absl::Status Claim(uint64_t bytes);

  // Calls `write` again for as long as it finds the disk full and there are files to evict.
  absl::Status WithRoomOnDisk(const std::function<absl::Status()>& write);

  // A table of weak pointers to the files that this process is reading, so that they are not
  // evicted and their readers share them. Recall returns null for a file that is not in use.
  void Remember(const std::string& name, const std::shared_ptr<const CacheFile>& file);
  std::shared_ptr<const CacheFile> Recall(const std::string& name);

  // Each warning is given at most once a minute.
  void Warning(const std::string& message);
  void WarnOfSpill(const absl::Status& cause);

 private:
  struct Usage {
    uint64_t before = 0;
    uint64_t after = 0;
  };

  // Evicts files until the others take at most `target(total)`, or none is left that may go.
  Usage Evict(const std::function<uint64_t(uint64_t)>& target);

  const std::string path_;
  const uint64_t max_bytes_;
  const Warn warn_;
  const CacheLimitNames names_;

  absl::Mutex room_mutex_;
  // The bytes that Claim may still grant before it lists the folder again.
  uint64_t allowance_ ABSL_GUARDED_BY(room_mutex_) = 0;
  absl::Time next_look_ ABSL_GUARDED_BY(room_mutex_);

  absl::Mutex mutex_;
  std::map<std::string, std::weak_ptr<const CacheFile>> in_use_ ABSL_GUARDED_BY(mutex_);
  size_t prune_at_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<std::string, absl::Time> warned_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tokenfeed
