// Loading epochs, listings and windows for the calls that wait for them.

#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

#include "core/dataset/loader.h"
#include "core/mixture/source_window.h"
#include "server/runtime/account.h"
#include "server/runtime/catalog.h"
#include "server/runtime/scheduler.h"

namespace tokenfeed::server {

// The loading of one epoch, listing or window. It runs as a job of its own, with its own account,
// and is cancelled when the last shared_ptr to it is released. Thread-safe.
class DataLoad {
 public:
  struct State {
    std::optional<Progress> progress;  // Unset until the load first reports progress.
    // Null until it has ended.
    absl::StatusOr<std::shared_ptr<const void>> result = nullptr;
    absl::Time last_news;

    bool has_ended() const { return !result.ok() || *result != nullptr; }
  };

  DataLoad(std::shared_ptr<Scheduler::Job> job, std::shared_ptr<const ServedTokenizer> served);
  ~DataLoad();

  State state() const {
    const absl::MutexLock lock(&mutex_);
    return state_;
  }

 private:
  friend class DataLoads;

  const std::shared_ptr<const ServedTokenizer> served_;  // The result points into it.
  const std::shared_ptr<Scheduler::Job> job_;
  mutable absl::Mutex mutex_;
  State state_ ABSL_GUARDED_BY(mutex_);
};

// Keeps a load alive, and gives its result as a T.
template <typename T>
struct Loading {
  std::shared_ptr<const DataLoad> load;

  // Null until it has ended.
  absl::StatusOr<std::shared_ptr<const T>> result() const {
    TF_ASSIGN_OR_RETURN(auto loaded, load->state().result);
    return std::static_pointer_cast<const T>(std::move(loaded));
  }
};

// Starts loads, and lets calls that want the same data share one. Thread-safe.
class DataLoads {
 public:
  // The most loads that may run at once. Each may hold a thread while it waits for a disk or a
  // lock.
  static constexpr size_t kMaxAtOnce = 256;

  // The scheduler must have run its last task before this is destroyed.
  DataLoads(std::shared_ptr<const Storage> storage, std::unique_ptr<CacheFolder> cache,
            Scheduler& scheduler, Account::Lender& lender);

  // Each Join returns at once, with the load of the same data that is already under way or else
  // with a new one. `served` must be the tokenizer of the spec's recipe. UNAVAILABLE if a new load
  // is needed and kMaxAtOnce are running.
  absl::StatusOr<Loading<Epoch>> Join(const EpochSpec& spec, ServedTokenizer& served);
  absl::StatusOr<Loading<Sources>> Join(const std::shared_ptr<const MixtureSpec>& spec,
                                        ServedTokenizer& served);
  // A window is shared even once it is loaded, for as long as any call holds its load.
  absl::StatusOr<Loading<SourceWindow>> Join(const std::shared_ptr<const Source>& source,
                                             WindowId id, ServedTokenizer& served);

  // The longest that any load has now gone without progress.
  absl::Duration longest_silence() const;

 private:
  class Runner;
  using Work = std::function<absl::StatusOr<std::shared_ptr<const void>>(const LoadContext&)>;
  // Tells whether the result of a finished load may be given to a later call. If not, that call
  // starts a new load, which looks at the files again.
  using IsReusable = bool (*)(const void*);

  absl::StatusOr<std::shared_ptr<const DataLoad>> Join(const std::string& what,
                                                       ServedTokenizer& served, Work work,
                                                       IsReusable is_reusable);

  const std::shared_ptr<const Storage> storage_;
  const std::unique_ptr<CacheFolder> cache_;
  Scheduler& scheduler_;
  Account::Lender& lender_;
  mutable absl::Mutex mutex_;
  absl::flat_hash_map<std::string, std::weak_ptr<DataLoad>> loads_ ABSL_GUARDED_BY(mutex_);
  size_t prune_at_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t running_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace tokenfeed::server
