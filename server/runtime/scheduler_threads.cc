// The threads that run the scheduler's tasks, and the one that watches them.

#include <algorithm>
#include <system_error>
#include <utility>

#include "server/runtime/scheduler.h"
#include "server/runtime/strand.h"

namespace tokenfeed::server {
namespace {

using namespace std::chrono_literals;

// How many threads there may be beyond one for each worker. Paused and blocked work keeps its
// thread.
constexpr size_t kMaxSpareThreads = 512;
// This many of the spare threads are reserved for tiny tasks, so that a burst of slow calls cannot
// shut out the quick ones.
constexpr size_t kThreadsForTinyTasks = 128;
constexpr auto kRetirement = 10s;
// How often the watcher looks while work waits for workers.
constexpr auto kTick = 2ms;
// Work that has waited this long may be given a worker out of turn. That happens at most `workers_`
// times in each such period.
constexpr auto kStarving = 100ms;

}  // namespace

Scheduler::Scheduler(size_t workers, WaitObserver observer)
    : workers_(workers), observer_(std::move(observer)) {
  Lock lock(*this);
  for (size_t i = 0; i < workers; ++i) AddThread(lock);
  watcher_ = std::jthread([this] { Watch(); });
}

Scheduler::~Scheduler() {
  {
    Lock lock(*this);
    stopping_ = true;
    lock.Wake(watcher_signal_);
  }
  watcher_.join();
  for (Thread& thread : threads_) {
    thread.signal.notify_one();
    if (thread.handle.joinable()) thread.handle.join();
  }
}

bool Scheduler::CanStart(bool tiny, const Lock& lock) const {
  const size_t busy = threads_.size() - retired_.size() - idle_.size();
  return busy < workers_ + kMaxSpareThreads - (tiny ? 0 : kThreadsForTinyTasks) &&
         (!idle_.empty() || lock.now() >= no_threads_until_);
}

// Returns false if the system refuses a new thread. Work then waits for an existing one.
bool Scheduler::AddThread(Lock& lock) {
  if (retired_.empty()) retired_.push_back(&threads_.emplace_back());
  Thread& thread = *retired_.back();
  try {
    thread.handle = std::jthread([this, &thread] { Work(thread); });
  } catch (const std::system_error&) {
    no_threads_until_ = lock.now() + 100ms;
    return false;
  }
  retired_.pop_back();
  idle_.push_back(&thread);
  return true;
}

void Scheduler::Work(Thread& self) {
  // The previous strand. It is deleted without the lock held, as it may be its job's last owner.
  std::unique_ptr<Strand> last;
  Lock lock(*this);
  while (true) {
    lock.Await(self.signal, kRetirement, [&] { return self.strand != nullptr || is_over(); });
    if (self.strand == nullptr) {
      if (is_over()) return;
      if (idle_.size() <= workers_) continue;
      std::erase(idle_, &self);
      retired_.push_back(&self);
      return;
    }
    Strand& strand = *self.strand;
    const bool heavy = strand.job->standing_.priority().heavy;
    lock.Unlock();
    self.handover.Accept();
    last.reset(&strand);
    if (strand.loop == nullptr) CountWait(strand, heavy);
    std::exchange(strand.task, nullptr)(strand);
    lock.Relock();
    self.strand = nullptr;
    idle_.push_back(&self);
    Close(strand, lock);
    Dispatch(lock, &self);
  }
}

void Scheduler::Watch() {
  Lock lock(*this);
  while (!is_over()) {
    const Clock::time_point contention = last_contention_;
    const bool calm = lock.now() - contention > kCalm;
    lock.Await(watcher_signal_, calm ? kCalm : kTick,
               [&] { return is_over() || (calm && last_contention_ != contention); });
    NoteBlocked(lock);
    RelieveLongestWaiter(lock);
    Dispatch(lock);
  }
}

// Takes the worker from work that has been inside the same BlockingCall since the watcher's last
// check, if other work is waiting.
void Scheduler::NoteBlocked(Lock& lock) {
  for (const Thread& thread : threads_) {
    Strand* const strand = thread.strand;
    if (strand == nullptr) continue;
    if (!strand->is_still_blocked() || strand->seen_at < strand->since) {
      strand->seen_waits = strand->waits();
      strand->seen_at = lock.now();
    } else if (strand->state == Strand::State::kRunning && !ready_.empty()) {
      Release(*strand, lock);
      strand->Alert();
    }
  }
}

// Without this, enough light work would keep all heavy work waiting for ever.
void Scheduler::RelieveLongestWaiter(Lock& lock) {
  if (lock.now() - last_relief_ < WorkerTime(kStarving) / workers_) return;
  Strand* longest = nullptr;
  for (Strand* strand : ready_) {
    if (strand->only_offers_help() || strand->relieved) continue;
    if (longest == nullptr || strand->since < longest->since) longest = strand;
  }
  if (longest == nullptr || lock.now() - longest->since < kStarving) return;
  last_relief_ = lock.now();
  longest->relieved = true;
  longest->job->standing_.ForgetExpected();
  MoveToFront(*longest);
}

}  // namespace tokenfeed::server
