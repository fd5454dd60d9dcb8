// The one scheduler that all work runs on.

#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"

#include "server/runtime/account.h"
#include "server/runtime/standing.h"
#include "server/runtime/worker.h"

namespace tokenfeed::server {

// Shares a fixed number of workers among jobs, in the order that Standing gives. A worker is the
// right to run, not a thread: displaced work sleeps at its next checkpoint, on its own thread,
// while another thread runs in its place. Work that stays inside a BlockingCall also loses its
// worker to work that is waiting. Thread-safe.
class Scheduler {
 public:
  class Job;

  // A task must not throw, and does its work through Worker::Run.
  using Task = absl::AnyInvocable<void(Worker&)>;
  // Called each time that work is given a worker, with how long it waited for it.
  using WaitObserver = std::function<void(bool heavy, WorkerTime waited)>;

  // The ages of the oldest waits now in progress: for a worker, and inside a BlockingCall.
  struct LongestWaits {
    WorkerTime for_worker{};
    WorkerTime blocked{};
  };

  // `workers` must be at least 1.
  explicit Scheduler(size_t workers, WaitObserver observer = [](bool, WorkerTime) {});
  // Returns once every task that was posted has run.
  ~Scheduler();

  LongestWaits longest_waits() const;

 private:
  class Strand;
  struct Loop;
  struct Thread;
  class Lock;
  struct ByPlace {
    bool operator()(const Strand* left, const Strand* right) const;
  };
  using Clock = std::chrono::steady_clock;

  // The watcher thread checks at short intervals until no work has had to wait for a worker for
  // this long.
  static constexpr Clock::duration kCalm = std::chrono::milliseconds(100);

  // These need the mutex held.
  Strand& Open(std::shared_ptr<Job> job, Task task, Lock& lock);
  void Close(Strand& strand, Lock& lock);
  void Enqueue(Strand& strand, Lock& lock);
  void MoveToFront(Strand& strand);
  void Release(Strand& strand, Lock& lock);
  void CountTime(Strand& strand, Lock& lock);
  void Dispatch(Lock& lock, Thread* at_hand = nullptr);
  void Grant(Strand& strand, Lock& lock);
  Strand* Next(const Lock& lock) const;
  bool CanStart(bool tiny, const Lock& lock) const;
  static bool Yields(const Strand& running, const Strand& waiting, const Lock& lock);
  void Displace(Lock& lock);
  bool AwaitWorker(Strand& strand, Lock& lock);

  void CountWait(const Strand& strand, bool heavy);
  bool Attend(Strand& strand);
  absl::Status ForEach(Strand& strand, size_t count, absl::FunctionRef<void(size_t)> slice);
  void Join(Strand& strand, Loop& loop);

  bool is_over() const { return stopping_ && strands_ == 0; }
  bool AddThread(Lock& lock);
  void Work(Thread& self);
  void Watch();
  void NoteBlocked(Lock& lock);
  void RelieveLongestWaiter(Lock& lock);

  const size_t workers_;
  const WaitObserver observer_;

  mutable std::mutex mutex_;  // Guards all below, and the jobs and strands.
  std::set<Strand*, ByPlace> ready_;
  std::vector<Strand*> running_;  // One for each worker that is taken.
  size_t strands_ = 0;
  size_t paused_ = 0;  // How many strands in `ready_` have begun, and so hold a thread.
  uint64_t jobs_ = 0;
  WorkerTime front_{};
  Clock::time_point last_relief_;
  Clock::time_point last_contention_;

  std::deque<Thread> threads_;
  std::vector<Thread*>
      idle_;  // The last to fall idle is used first, as its caches are the warmest.
  std::vector<Thread*> retired_;
  Clock::time_point no_threads_until_;
  bool stopping_ = false;
  std::condition_variable watcher_signal_;
  std::jthread watcher_;
};

// The work of one call, or of one load of a data set. It must be held by a shared_ptr.
class Scheduler::Job : public std::enable_shared_from_this<Job> {
 public:
  // Its work is charged to `account`.
  Job(Scheduler& scheduler, Account::Handle account)
      : scheduler_(scheduler), account_(std::move(account)) {}

  const Account& account() const { return *account_; }

  // How long its work has waited for workers, in all.
  WorkerTime waited() const { return WorkerTime(waited_.load(std::memory_order_relaxed)); }

  // Treats the job as if it had already had `time` on workers, unless it has had more.
  void Expect(WorkerTime time);
  void ExpectLong() { Expect(2 * Standing::kHeavy); }

  // Queues `task`. `expected` is an estimate of its running time. A task that is expected to be
  // heavy does not start while many others are paused, since each holds memory until it is done.
  void Post(Task task, WorkerTime expected = {});
  // Runs `task` on the calling thread if a worker is free, and otherwise posts it. It is for tasks
  // that take microseconds, which is less than waking a thread would.
  void RunOrPost(Task task);

  // Cancels the job's work: Worker::Run returns `status`, which must be an error, at the next
  // checkpoint and on every later call. Tasks that were posted still run, ahead of other work, so
  // that they can clean up. Only the first Stop has an effect.
  void Stop(const absl::Status& status);

 private:
  friend class Scheduler;

  Scheduler& scheduler_;
  const Account::Handle account_;
  std::atomic<WorkerTime::rep> waited_ = 0;
  // Guarded by the scheduler's mutex.
  uint64_t number_ = 0;  // In the order in which jobs came to have work.
  Standing standing_;
  Clock::time_point idle_since_;
  std::vector<Strand*> strands_;
  absl::Status stop_;
};

}  // namespace tokenfeed::server
