#include "core/cache/build_lock.h"

#include <sys/file.h>

#include <tuple>
#include <utility>

#include "absl/time/clock.h"

#include "core/storage/waiting.h"

namespace tokenfeed {
namespace {

// Returns false if the holder stopped making progress.
bool Await(const HeldFile& file, Supervisor& supervisor, absl::Duration patience) {
  constexpr absl::Duration kPause = absl::Milliseconds(20);
  Progress last;
  for (absl::Duration silence; !file.TryLock(LOCK_EX); silence += kPause) {
    Progress progress;
    std::ignore =
        Blocking([&] { return pread(file.descriptor.get(), &progress, sizeof(progress), 0); });
    if (std::exchange(last, progress) != progress) {
      supervisor.Report(progress);
      silence = absl::ZeroDuration();
    }
    if (silence >= patience) return false;
    Blocking([&] { absl::SleepFor(kPause); });
    Checkpoint();
  }
  return true;
}

}  // namespace

BuildLock::BuildLock(CacheFolder& folder, std::string_view key, Supervisor& supervisor,
                     absl::Duration patience) {
  const std::string name = CacheFolder::NameFor(key, CacheFolder::kLock);
  constexpr int kMostTurns = 8;
  for (int turn = 0; turn < kMostTurns && !file_; ++turn) {
    absl::StatusOr<HeldFile> file = folder.Create(name);
    if (!file.ok()) return;
    if (!Await(*file, supervisor, patience)) {
      folder.Warning(
          "another user of the cache makes no progress with files that are needed, so they are "
          "tokenized here too");
      file->Remove();  // The next in line then waits for this builder.
    }
    // A holder removes the file when it is done. If this file is gone, create a new one and try
    // again.
    if (file->HasItsName()) {
      if (!file->TryLock(LOCK_EX)) return;
      file_ = *std::move(file);
    }
  }
}

BuildLock::~BuildLock() {
  if (file_) file_->Remove();
}

void BuildLock::Publish(Progress progress) const {
  const BlockingCall waiting;
  if (file_) std::ignore = pwrite(file_->descriptor.get(), &progress, sizeof(progress), 0);
}

}  // namespace tokenfeed
