#include "server/runtime/worker_pool.h"

#include <algorithm>
#include <utility>

#include "absl/container/inlined_vector.h"

#include "server/runtime/guarded.h"

namespace tokenfeed::server {
namespace {

constexpr size_t kLongLoop = 4;  // Slices. A small request has fewer.

}  // namespace

struct WorkerPool::Loop {
  size_t count;
  absl::FunctionRef<void(size_t)> slice;
  absl::FunctionRef<absl::Status()> check;
  size_t max_helpers;
  std::atomic<size_t> next = 0;
  // Guarded by the pool's mutex.
  size_t helpers = 0;
  absl::Status status;
};

WorkerPool::WorkerPool(size_t workers) : workers_(workers), sleepers_(ThreadsFor(workers)) {
  for (Sleeper& sleeper : sleepers_) threads_.emplace_back([this, &sleeper] { Work(sleeper); });
}

WorkerPool::~WorkerPool() {
  Lock lock(mutex_);
  stopping_ = true;
  Wake(asleep_.size(), lock);
}

void WorkerPool::Post(Lane lane, Task task) {
  if (lane == Lane::kSmall) last_small_task_ = Clock::now();
  Lock lock(mutex_);
  Queue(lane).push_back(std::move(task));
  ++queued_;
  Wake(lane == Lane::kSmall || large_ < workers_ ? 1 : 0, lock);
}

void WorkerPool::RunOrPost(Task task) {
  Lock lock(mutex_);
  if (asleep_.empty() || !Queue(Lane::kSmall).empty()) {
    lock.unlock();
    Post(Lane::kSmall, std::move(task));
    return;
  }
  last_small_task_ = Clock::now();
  Sleeper* replaced = asleep_.back();
  asleep_.pop_back();
  lock.unlock();
  std::exchange(task, nullptr)();
  lock.lock();
  asleep_.push_back(replaced);
  Wake(queued_ > 0 || !loops_.empty() || stopping_ ? 1 : 0, lock);
}

absl::Status WorkerPool::ForEach(size_t count, absl::FunctionRef<void(size_t)> slice,
                                 absl::FunctionRef<absl::Status()> check, size_t max_helpers) {
  Loop loop{count, slice, check, max_helpers};
  if (count <= 1) {
    RunSlices(loop, /*helping=*/false);
    return loop.status;
  }
  Lock lock(mutex_);
  loops_.push_back(&loop);
  Wake(std::min({count - 1, workers_ - large_, max_helpers}), lock);
  RunSlices(loop, /*helping=*/false);
  lock.lock();
  std::erase(loops_, &loop);
  helper_left_.wait(lock, [&] { return loop.helpers == 0; });
  return loop.status;
}

void WorkerPool::Work(Sleeper& self) {
  Lock lock(mutex_);
  while (true) {
    if (RunTask(Lane::kSmall, lock)) continue;
    if (large_ < workers_) {
      ++large_;
      const bool worked = RunTask(Lane::kLarge, lock) || Help(lock);
      --large_;
      if (worked) continue;
    }
    if (stopping_) return;
    self.woken = false;
    asleep_.push_back(&self);
    self.signal.wait(lock, [&] { return self.woken; });
  }
}

bool WorkerPool::RunTask(Lane lane, Lock& lock) {
  if (Queue(lane).empty()) return false;
  {
    Task task = std::move(Queue(lane).front());
    Queue(lane).pop_front();
    --queued_;
    // This thread may have been the one that was free for a large task.
    Wake(!Queue(Lane::kLarge).empty() && large_ < workers_ ? 1 : 0, lock);
    task();
  }
  lock.lock();
  return true;
}

bool WorkerPool::Help(Lock& lock) {
  const auto found = std::ranges::find_if(loops_, [](Loop* loop) {
    return loop->next < loop->count && loop->helpers < loop->max_helpers;
  });
  if (found == loops_.end()) return false;
  Loop& loop = **found;
  ++loop.helpers;
  lock.unlock();
  RunSlices(loop, /*helping=*/true);
  lock.lock();
  if (--loop.helpers == 0) helper_left_.notify_all();
  return true;
}

void WorkerPool::RunSlices(Loop& loop, bool helping) {
  for (size_t index = loop.next++; index < loop.count; index = loop.next++) {
    const absl::Status status = Guarded([&] {
      TF_RETURN_IF_ERROR(loop.check());
      loop.slice(index);
      return absl::OkStatus();
    });
    if (!status.ok()) {
      loop.next = loop.count;
      const Lock lock(mutex_);
      loop.status.Update(status);
    }
    if (loop.count >= kLongLoop) GiveWay();
    // A task that has no thread yet comes before more help for one that has.
    if (helping && queued_ > 0) return;
  }
}

// The threads that carry a small call, its client's too, would each wait up to a scheduler tick for
// a core. Yielding costs large work its share of a contended core, so it is not done without cause.
void WorkerPool::GiveWay() const {
  constexpr auto kRecent = std::chrono::milliseconds(250);
  if (Clock::now() < last_small_task_.load() + kRecent) std::this_thread::yield();
}

// Releases the lock first, so that the woken do not run straight into it.
void WorkerPool::Wake(size_t count, Lock& lock) {
  absl::InlinedVector<Sleeper*, 8> woken;
  for (; count > 0 && !asleep_.empty(); --count) {
    woken.push_back(asleep_.back());
    asleep_.pop_back();
    woken.back()->woken = true;
  }
  lock.unlock();
  for (Sleeper* sleeper : woken) sleeper->signal.notify_one();
}

}  // namespace tokenfeed::server
