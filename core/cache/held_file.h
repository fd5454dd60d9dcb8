#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"

#include "core/storage/descriptor.h"

namespace tokenfeed {

// An open file of the cache. No function here waits for a lock, or passes a checkpoint.
struct HeldFile {
  // `flags` are as for open(2). An error keeps the system's reason.
  static absl::StatusOr<HeldFile> Open(std::string path, int flags);

  // Takes a lock as flock(2) does, and returns false if someone else has it. On a file system that
  // has no locks, it returns true.
  bool TryLock(int kind) const;

  // Whether `path` still names this file, which may have been removed or replaced since it was
  // opened.
  bool HasItsName() const;

  // Unlinks `path`, unless it now names another file.
  void Remove() const;

  std::string path;
  Descriptor descriptor;
  uint64_t inode = 0;
};

// For a system call that failed on a file of the cache. A full disk is RESOURCE_EXHAUSTED.
absl::Status CacheError(int number);

}  // namespace tokenfeed
