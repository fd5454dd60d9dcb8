// Loading epochs for the calls that wait for them.

#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

#include "core/dataset/loader.h"
#include "server/runtime/catalog.h"
#include "server/runtime/worker_pool.h"

namespace tokenfeed::server {

// One load. It stops when nobody holds it. Thread-safe.
class EpochLoad {
 public:
  struct State {
    std::optional<Progress> progress;  // Once files are being tokenized.
    std::optional<absl::StatusOr<std::shared_ptr<const Epoch>>> result;
  };

  State state() const {
    const absl::MutexLock lock(&mutex_);
    return state_;
  }

 private:
  friend class EpochLoads;

  mutable absl::Mutex mutex_;
  State state_ ABSL_GUARDED_BY(mutex_);
};

// A load waits for disks, locks and planners, so it has a thread of its own and holds up no call.
// Workers join it while they have nothing else to do. Thread-safe.
class EpochLoads {
 public:
  // Further loads wait their turn.
  static constexpr size_t kMaxAtOnce = 16;

  // `pool`, which has `workers`, must outlive this.
  EpochLoads(DatasetFolders folders, WorkerPool& pool, size_t workers);
  // Stops the loads that are left.
  ~EpochLoads();

  // Starts a load, unless the same one is under way. `served` is the spec's tokenizer.
  std::shared_ptr<const EpochLoad> Join(const EpochSpec& spec, ServedTokenizer& served);

 private:
  class Runner;

  const DatasetFolders folders_;
  WorkerPool& pool_;
  const size_t workers_;
  std::atomic<bool> stopping_ = false;
  absl::Mutex mutex_;
  absl::flat_hash_map<std::string, std::weak_ptr<EpochLoad>> under_way_ ABSL_GUARDED_BY(mutex_);
  WorkerPool threads_{kMaxAtOnce};  // Its last tasks use all of the above.
};

}  // namespace tokenfeed::server
