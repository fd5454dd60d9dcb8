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

// Shares a number of workers among jobs, as Standing ranks them. A worker is the right to run, and
// not a thread: work that is displaced waits at its next checkpoint, on its own thread, while
// another thread runs in its place. So does work that is inside a BlockingCall. Thread-safe.
class Scheduler {
 public:
  class Job;

  // It must not throw, and does its work through Worker::Run.
  using Task = absl::AnyInvocable<void(Worker&)>;
  // Hears how long work had waited, each time that it is given a worker.
  using WaitObserver = std::function<void(bool heavy, Service waited)>;

  // Of the waits that are going on now.
  struct LongestWaits {
    Service for_worker{};
    Service blocked{};
  };

  // There is at least one worker.
  explicit Scheduler(size_t workers, WaitObserver observer = [](bool, Service) {});
  // Runs the tasks that are left.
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

  // The watcher looks often until no work has waited for this long.
  static constexpr Clock::duration kCalm = std::chrono::milliseconds(100);

  // These need the mutex held.
  Strand& Open(std::shared_ptr<Job> job, Task task, Lock& lock);
  void Close(Strand& strand, Lock& lock);
  void Enqueue(Strand& strand, Lock& lock);
  void MoveToFront(Strand& strand);
  void Release(Strand& strand, Lock& lock);
  void Charge(Strand& strand, Lock& lock);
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
  size_t paused_ = 0;  // Those in `ready_` that have begun.
  uint64_t jobs_ = 0;
  Service front_{};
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
  Service waited() const { return Service(waited_.load(std::memory_order_relaxed)); }

  // Has the job ranked as if it had had this much service, unless it has had more.
  void Expect(Service service);
  void ExpectLong() { Expect(2 * Standing::kHeavy); }

  // `expected` is a guess at the task's time. Only a few heavy ones are begun at once, since each
  // holds memory until it is done.
  void Post(Task task, Service expected = {});
  // Runs a task of microseconds on the calling thread if a worker is free, as waking a thread would
  // take longer. Otherwise posts it.
  void RunOrPost(Task task);

  // Has Worker::Run return `status`, an error, at the next checkpoint and from then on. Tasks that
  // were posted are still called, and at once. The first status stands.
  void Stop(const absl::Status& status);

 private:
  friend class Scheduler;

  Scheduler& scheduler_;
  const Account::Handle account_;
  std::atomic<Service::rep> waited_ = 0;
  // Guarded by the scheduler's mutex.
  uint64_t number_ = 0;  // In the order in which jobs came to have work.
  Standing standing_;
  Clock::time_point idle_since_;
  std::vector<Strand*> strands_;
  absl::Status stop_;
};

}  // namespace tokenfeed::server
