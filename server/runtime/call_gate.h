#pragma once

#include <cstddef>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace tokenfeed::server {

// Lets calls in, and knows how many are open. Thread-safe.
class CallGate {
 public:
  // UNAVAILABLE once the gate is closed. Otherwise Leave must follow.
  absl::Status Enter() {
    const absl::MutexLock lock(&mutex_);
    if (closed_) return absl::UnavailableError("the server is shutting down");
    ++open_calls_;
    return absl::OkStatus();
  }

  void Leave() {
    const absl::MutexLock lock(&mutex_);
    --open_calls_;
  }

  // Lets no more in, and waits up to `grace` for those inside to leave.
  void Close(absl::Duration grace) {
    const absl::MutexLock lock(&mutex_);
    closed_ = true;
    mutex_.AwaitWithTimeout(
        absl::Condition(
            +[](const size_t* open) { return *open == 0; }, &std::as_const(open_calls_)),
        grace);
  }

 private:
  absl::Mutex mutex_;
  size_t open_calls_ ABSL_GUARDED_BY(mutex_) = 0;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace tokenfeed::server
