#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace tokenfeed::server {

enum class Lane { kSmall, kLarge };

// The threads that do all the work. There is one more than may do large work at once, so a small
// task never waits for a large one. A free thread takes a small task, or else a large one, or else
// helps with the slices of one that is running. Thread-safe.
class WorkerPool {
 public:
  using Task = absl::AnyInvocable<void()>;

  static size_t ThreadsFor(size_t workers) { return workers + 1; }

  // Up to `workers` threads, at least one, do large work at once.
  explicit WorkerPool(size_t workers);
  // Runs the tasks that are left.
  ~WorkerPool();

  // The tasks of a lane start in order. They must not throw.
  void Post(Lane lane, Task task);

  // Runs a task of a few microseconds on the calling thread, in the place of a sleeping one, as
  // waking that would take longer. If none sleeps, posts it as a small one.
  void RunOrPost(Task task);

  // As Executor::ForEach. The calling thread takes slices, and idle workers join it. `check` is
  // called before each slice, from any of them, and its error stops the rest.
  absl::Status ForEach(size_t count, absl::FunctionRef<void(size_t)> slice,
                       absl::FunctionRef<absl::Status()> check, size_t max_helpers = SIZE_MAX);

 private:
  struct Loop;
  struct Sleeper {
    std::condition_variable signal;
    bool woken = false;
  };
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;

  std::deque<Task>& Queue(Lane lane) { return queues_[static_cast<size_t>(lane)]; }
  void Work(Sleeper& self);
  bool RunTask(Lane lane, Lock& lock);
  bool Help(Lock& lock);
  void RunSlices(Loop& loop, bool helping);
  void GiveWay() const;
  void Wake(size_t count, Lock& lock);

  const size_t workers_;
  std::vector<Sleeper> sleepers_;  // One for each thread.
  std::atomic<size_t> queued_ = 0;
  std::atomic<Clock::time_point> last_small_task_;

  std::mutex mutex_;  // Guards all below but the threads.
  std::array<std::deque<Task>, 2> queues_;
  std::vector<Loop*> loops_;
  // The last to fall asleep is woken first, as its caches are the warmest.
  std::vector<Sleeper*> asleep_;
  size_t large_ = 0;  // Threads that run a large task or help.
  bool stopping_ = false;
  std::condition_variable helper_left_;

  std::vector<std::jthread> threads_;
};

}  // namespace tokenfeed::server
