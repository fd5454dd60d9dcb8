// The scheduler's inner types, for its own sources.

#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "absl/container/inlined_vector.h"

#include "server/runtime/core_handover.h"
#include "server/runtime/scheduler.h"

namespace tokenfeed::server {

struct Scheduler::Thread {
  std::condition_variable signal;
  Strand* strand = nullptr;
  // Offer is called only as the thread is given a worker, so the thread can call Accept without the
  // lock.
  CoreHandover handover;
  std::jthread handle;
};

// One task, from when it is posted until it returns.
class Scheduler::Strand final : public Worker {
 public:
  enum class State {
    kReady,    // It waits for a worker.
    kRunning,  // It has one.
    kAway,     // It has none, and needs none for now.
  };

  Strand(std::shared_ptr<Job> owner, Task work)
      : Worker(owner->account_.get()), job(std::move(owner)), task(std::move(work)) {}

  using WorkContext::Alert;
  using WorkContext::waits;
  bool is_still_blocked() const { return seen_waits % 2 == 1 && waits() == seen_waits; }
  // Whether this is a ForEach helper that has not begun. Its wait delays nobody, since the loop's
  // owner takes the slices itself.
  bool only_offers_help() const { return loop != nullptr && thread == nullptr; }
  bool is_borrowed() const override { return borrowed; }

  absl::Status ForEach(size_t count, absl::FunctionRef<void(size_t)> slice) override {
    return job->scheduler_.ForEach(*this, count, slice);
  }

  const std::shared_ptr<Job> job;
  Task task;
  bool borrowed = false;
  bool large = false;    // It is expected to be heavy by itself.
  bool tiny = false;     // It is expected to take microseconds.
  Loop* loop = nullptr;  // The ForEach that it helps with, or null.

  // Guarded by the scheduler's mutex.
  State state = State::kAway;
  Thread* thread = nullptr;  // Null until it has begun.
  Priority place;            // Its key in `ready_`, while it is there.
  Clock::time_point since;   // When it became ready, or was given its worker.
  WorkerTime waited{};       // How long it waited for its current worker.
  Clock::time_point counted_until;
  bool relieved = false;         // It was moved to the front, as it was starving.
  Clock::time_point safe_until;  // It cannot be displaced before this time.
  uint64_t seen_waits = 0;       // The value of waits() that the watcher saw at `seen_at`.
  Clock::time_point seen_at;

 private:
  bool Attend() override { return job->scheduler_.Attend(*this); }
  absl::Status Fail() override;
};

// The slices of one ForEach.
struct Scheduler::Loop {
  size_t count;
  absl::FunctionRef<void(size_t)> slice;
  Strand& owner;
  std::atomic<size_t> next = 0;
  // Guarded by the scheduler's mutex.
  size_t helpers = 0;
  bool owner_waits = false;
};

// Holds the scheduler's mutex, and remembers when it was taken. While a Lock exists, this thread's
// allocations are charged to no account, so none is refused halfway through a change.
class Scheduler::Lock {
 public:
  explicit Lock(const Scheduler& scheduler) : lock_(scheduler.mutex_) {}
  ~Lock() {
    if (lock_) Unlock();
  }

  Clock::time_point now() const { return now_; }

  // Notifies `signal` once the mutex is released, so that the woken thread does not block on it at
  // once.
  void Wake(std::condition_variable& signal) { wakes_.push_back(&signal); }

  void Unlock() {
    lock_.unlock();
    for (std::condition_variable* signal : wakes_) signal->notify_one();
    wakes_.clear();
  }
  void Relock() {
    lock_.lock();
    now_ = Clock::now();
  }

  // Returns whether `done()` came to hold within the time.
  template <typename Done>
  bool Await(std::condition_variable& signal, Clock::duration time, Done done) {
    if (done()) return true;
    if (!wakes_.empty()) {
      Unlock();
      lock_.lock();
    }
    const bool holds = signal.wait_for(lock_, time, done);
    now_ = Clock::now();
    return holds;
  }

 private:
  WorkContext::Scope uncharged_{nullptr};
  std::unique_lock<std::mutex> lock_;
  Clock::time_point now_ = Clock::now();
  absl::InlinedVector<std::condition_variable*, 8> wakes_;
};

}  // namespace tokenfeed::server
