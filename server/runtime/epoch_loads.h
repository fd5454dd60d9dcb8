// Loading epochs for the calls that wait for them.

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

#include "core/dataset/loader.h"
#include "server/runtime/account.h"
#include "server/runtime/catalog.h"
#include "server/runtime/scheduler.h"

namespace tokenfeed::server {

// One load, which is a job of its own with an account of its own. It stops when nobody holds it.
// Thread-safe.
class EpochLoad {
 public:
  struct State {
    std::optional<Progress> progress;  // Once files are being tokenized.
    std::optional<absl::StatusOr<std::shared_ptr<const Epoch>>> result;
    absl::Time last_news;
  };

  explicit EpochLoad(std::shared_ptr<Scheduler::Job> job);
  ~EpochLoad();

  State state() const {
    const absl::MutexLock lock(&mutex_);
    return state_;
  }

 private:
  friend class EpochLoads;

  const std::shared_ptr<Scheduler::Job> job_;
  mutable absl::Mutex mutex_;
  State state_ ABSL_GUARDED_BY(mutex_);
};

// The loads that are under way. Thread-safe.
class EpochLoads {
 public:
  // Each may hold a thread while it waits for a disk or a lock.
  static constexpr size_t kMaxAtOnce = 256;

  // The scheduler must have run its last task before this is destroyed.
  EpochLoads(DatasetFolders folders, Scheduler& scheduler, Account::Lender& lender);

  // Starts a load, unless the same one is under way. `served` is the spec's tokenizer. UNAVAILABLE
  // if there are too many.
  absl::StatusOr<std::shared_ptr<const EpochLoad>> Join(const EpochSpec& spec,
                                                        ServedTokenizer& served);

  // The longest that any load has now gone without progress.
  absl::Duration longest_silence() const;

 private:
  class Runner;

  const DatasetFolders folders_;
  Scheduler& scheduler_;
  Account::Lender& lender_;
  mutable absl::Mutex mutex_;
  absl::flat_hash_map<std::string, std::weak_ptr<EpochLoad>> under_way_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tokenfeed::server
