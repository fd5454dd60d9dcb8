// Helpers that mark a wait for a disk or a lock as a BlockingCall, so that the scheduler knows of
// it.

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

// Marks a scope that may wait, and must not be paused, stopped or refused memory: one that holds a
// lock which other work needs, or calls a library that cannot survive an exception. It is a
// BlockingCall in which no WorkContext is current.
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
