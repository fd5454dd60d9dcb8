#pragma once

#include <optional>
#include <string_view>

#include "absl/time/time.h"

#include "core/base/supervisor.h"
#include "core/cache/cache_folder.h"

namespace tokenfeed {

// Keeps the users of a cache from building the same thing at once. That only saves work, so whoever
// cannot have the lock goes on without it.
class BuildLock {
 public:
  static constexpr absl::Duration kPatience = absl::Seconds(10);

  // Waits until nobody else builds `key`, and meanwhile reports their progress and passes
  // checkpoints. It warns and stops waiting once they have shown none for `patience`.
  BuildLock(CacheFolder& folder, std::string_view key, Supervisor& supervisor,
            absl::Duration patience = kPatience);
  BuildLock(const BuildLock&) = delete;
  BuildLock& operator=(const BuildLock&) = delete;
  ~BuildLock();

  // Writes `progress` to the lock file, where those waiting for the lock read it. Thread-safe.
  void Publish(Progress progress) const;

 private:
  std::optional<HeldFile> file_;
};

}  // namespace tokenfeed
