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
  CoreHandover handover;  // Offered only along with a worker, so the thread accepts it unlocked.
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
  // Nobody waits for such a strand.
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
  Loop* loop = nullptr;  // That it helps with.

  // Guarded by the scheduler's mutex.
  State state = State::kAway;
  Thread* thread = nullptr;  // Once it has begun.
  Rank place;                // While it is ready.
  Clock::time_point since;   // When it became ready, or was given its worker.
  Service waited{};          // For the worker that it has.
  Clock::time_point charged_until;
  bool relieved = false;         // It was moved to the front, as it was starving.
  Clock::time_point safe_until;  // From being displaced.
  uint64_t seen_waits = 0;       // What `waits` was at `seen_at`, and has been since.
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

// The scheduler's mutex, held, and the time at which it was taken. Nothing is charged to the
// calling work meanwhile, so no allocation is refused halfway through a change.
class Scheduler::Lock {
 public:
  explicit Lock(const Scheduler& scheduler) : lock_(scheduler.mutex_) {}
  ~Lock() {
    if (lock_) Unlock();
  }

  Clock::time_point now() const { return now_; }

  // The thread is woken once the mutex is free, so that it does not run straight into it.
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
