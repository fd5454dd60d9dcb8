// Waits for a disk or a lock, told to the scheduler.

#pragma once

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

#include "core/base/work_context.h"

namespace tokenfeed {

// Returns what `call` does, which may wait. A checkpoint should follow soon, but only after errno
// has been read, as a pause may change that.
template <typename Call>
auto Blocking(Call call) {
  const BlockingCall waiting;
  return call();
}

// A scope that holds a lock which other work needs, and may wait for the disk meanwhile. The work
// has no context in it, and so is neither paused, stopped nor refused memory.
class UninterruptedCall {
  BlockingCall waiting_;  // First, so that it sees the context.
  WorkContext::Scope outside_{nullptr};
};

// As absl::MutexLock, for a mutex whose holder may be waiting for the disk.
class ABSL_SCOPED_LOCKABLE BlockingLock {
 public:
  explicit BlockingLock(absl::Mutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex) : mutex_(mutex) {
    if (mutex.TryLock()) return;
    const BlockingCall waiting;
    mutex.Lock();
  }
  BlockingLock(const BlockingLock&) = delete;
  BlockingLock& operator=(const BlockingLock&) = delete;
  ~BlockingLock() ABSL_UNLOCK_FUNCTION() { mutex_.Unlock(); }

 private:
  absl::Mutex& mutex_;
};

}  // namespace tokenfeed
