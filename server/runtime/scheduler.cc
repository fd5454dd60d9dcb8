// How workers are assigned to tasks. The threads that run the tasks are in scheduler_threads.cc.

#include "server/runtime/scheduler.h"

#include <algorithm>
#include <exception>
#include <new>
#include <tuple>
#include <utility>

#include "server/runtime/strand.h"

namespace tokenfeed::server {
namespace {

using namespace std::chrono_literals;

// Running work keeps its worker for at least this long before heavy work may displace it.
constexpr auto kShortestTurn = 10ms;
// With this many tasks paused for each worker, no further large one is begun.
constexpr size_t kPausedPerWorker = 4;
// What a request of 1 KiB is expected to take.
constexpr auto kTiny = 66us;
// How long work that was starving keeps its worker.
constexpr auto kRelief = 5ms;
// The priority that precedes all others. It is given to starving work, and to stopped work, which
// only has to release what it holds.
constexpr Priority kFirst = {.value = -1s};

}  // namespace

void Scheduler::Job::Expect(WorkerTime time) {
  const Lock lock(scheduler_);
  standing_.Expect(time, scheduler_.front_);
}

void Scheduler::Job::Post(Task task, WorkerTime expected) {
  Lock lock(scheduler_);
  Strand& strand = scheduler_.Open(shared_from_this(), std::move(task), lock);
  standing_.Expect(expected, scheduler_.front_);
  strand.large = expected >= Standing::kHeavy;
  strand.tiny = expected <= kTiny && !standing_.priority().heavy;
  scheduler_.Enqueue(strand, lock);
  scheduler_.Dispatch(lock);
}

void Scheduler::Job::RunOrPost(Task task) {
  Scheduler& scheduler = scheduler_;
  Lock lock(scheduler);
  Strand& strand = scheduler.Open(shared_from_this(), std::move(task), lock);
  if (scheduler.running_.size() >= scheduler.workers_) {
    strand.tiny = true;
    scheduler.Enqueue(strand, lock);
    scheduler.Dispatch(lock);
    return;
  }
  const std::unique_ptr<Strand> owned(&strand);
  strand.borrowed = true;
  strand.since = lock.now();
  scheduler.Grant(strand, lock);
  lock.Unlock();
  scheduler.observer_(false, {});
  std::exchange(strand.task, nullptr)(strand);
  lock.Relock();
  scheduler.Close(strand, lock);
  scheduler.Dispatch(lock);
  lock.Unlock();
}

void Scheduler::Job::Stop(const absl::Status& status) {
  Lock lock(scheduler_);
  if (!stop_.ok()) return;
  stop_ = status;
  for (Strand* strand : strands_) {
    strand->Alert();
    strand->tiny = true;
    if (strand->state == Strand::State::kReady) scheduler_.MoveToFront(*strand);
  }
  if (!strands_.empty()) scheduler_.Dispatch(lock);
}

absl::Status Scheduler::Strand::Fail() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    absl::Status status = job->account().refusal();
    status.Update(absl::ResourceExhaustedError(
        "the system has no more memory for the server: set --max-memory to what it does have"));
    job->Stop(status);
  } catch (const std::exception& error) {
    // If the exception is Interrupted, the job is already stopped and keeps its first status.
    job->Stop(absl::InternalError(error.what()));
  }
  const Lock lock(job->scheduler_);
  return job->stop_;
}

bool Scheduler::ByPlace::operator()(const Strand* left, const Strand* right) const {
  return std::tie(left->place, left->job->number_, left) <
         std::tie(right->place, right->job->number_, right);
}

Scheduler::Strand& Scheduler::Open(std::shared_ptr<Job> job, Task task, Lock& lock) {
  if (job->strands_.empty()) {
    if (job->number_ > 0) job->standing_.Rest(lock.now() - job->idle_since_, front_);
    job->number_ = ++jobs_;
  }
  auto* strand = new Strand(std::move(job), std::move(task));
  strand->job->strands_.push_back(strand);
  if (!strand->job->stop_.ok()) strand->Alert();
  ++strands_;
  return *strand;
}

// Undoes Open. The strand must not be in `ready_`, and the caller deletes it.
void Scheduler::Close(Strand& strand, Lock& lock) {
  Release(strand, lock);
  std::erase(strand.job->strands_, &strand);
  strand.job->idle_since_ = lock.now();
  if (--strands_ == 0 && stopping_) watcher_signal_.notify_one();
  Loop* const loop = strand.loop;
  if (loop != nullptr && --loop->helpers == 0 && loop->owner_waits) Enqueue(loop->owner, lock);
}

void Scheduler::Enqueue(Strand& strand, Lock& lock) {
  const bool resumes = strand.thread != nullptr;
  const Priority priority = strand.job->standing_.priority();
  strand.place = resumes ? priority.Resuming() : priority;
  if (!strand.job->stop_.ok()) strand.place = kFirst;
  strand.state = Strand::State::kReady;
  strand.since = lock.now();
  ready_.insert(&strand);
  paused_ += resumes ? 1 : 0;
}

void Scheduler::MoveToFront(Strand& strand) {
  auto node = ready_.extract(&strand);
  strand.place = kFirst;
  strand.large = false;
  ready_.insert(std::move(node));
}

// Takes the worker away from the strand, if it has one.
void Scheduler::Release(Strand& strand, Lock& lock) {
  if (strand.state != Strand::State::kRunning) return;
  CountTime(strand, lock);
  std::erase(running_, &strand);
  strand.state = Strand::State::kAway;
}

void Scheduler::CountTime(Strand& strand, Lock& lock) {
  strand.job->standing_.Add(lock.now() - std::exchange(strand.counted_until, lock.now()), front_);
}

// Returns the first waiting strand, by priority, that could run now, or null. One that has not
// begun needs a thread, and so may be passed over.
Scheduler::Strand* Scheduler::Next(const Lock& lock) const {
  const bool can_start = CanStart(/*tiny=*/false, lock);
  const bool can_start_tiny = CanStart(/*tiny=*/true, lock);
  const bool crowded = paused_ >= kPausedPerWorker * workers_;
  if (!can_start_tiny && paused_ == 0) return nullptr;
  const auto next = std::ranges::find_if(ready_, [&](const Strand* strand) {
    if (strand->thread != nullptr) return true;
    return strand->tiny ? can_start_tiny : can_start && !(strand->large && crowded);
  });
  return next == ready_.end() ? nullptr : *next;
}

// Gives the free workers to waiting strands, and then asks running work to yield if work of a
// better priority still waits. `at_hand` is the caller's own thread, if that is about to sleep.
void Scheduler::Dispatch(Lock& lock, Thread* at_hand) {
  Thread* heir = nullptr;  // The woken thread that is offered the caller's CPU core.
  while (running_.size() < workers_) {
    Strand* const strand = Next(lock);
    if (strand == nullptr) break;
    if (strand->thread != nullptr) {
      --paused_;
    } else if (!idle_.empty() || AddThread(lock)) {
      strand->thread = idle_.back();
      strand->thread->strand = strand;
      idle_.pop_back();
    } else {
      continue;
    }
    ready_.erase(strand);
    Grant(*strand, lock);
    if (strand->thread == at_hand) {
      at_hand = nullptr;
    } else {
      lock.Wake(strand->thread->signal);
      heir = strand->thread;
    }
  }
  if (at_hand != nullptr && heir != nullptr) heir->handover.Offer(heir->handle.native_handle());
  if (ready_.empty()) return;
  Displace(lock);
  if (lock.now() - std::exchange(last_contention_, lock.now()) > kCalm) lock.Wake(watcher_signal_);
}

void Scheduler::Grant(Strand& strand, Lock& lock) {
  strand.state = Strand::State::kRunning;
  strand.waited = lock.now() - strand.since;
  strand.since = strand.counted_until = lock.now();
  if (std::exchange(strand.relieved, false)) strand.safe_until = lock.now() + kRelief;
  running_.push_back(&strand);
}

bool Scheduler::Yields(const Strand& running, const Strand& waiting, const Lock& lock) {
  if (running.borrowed || running.job == waiting.job || lock.now() < running.safe_until) {
    return false;
  }
  if (waiting.place.heavy && lock.now() < running.since + kShortestTurn) return false;
  return waiting.place.Displaces(running.job->standing_.priority());
}

// Alerts all running work that should make way for the first that waits. Whichever comes to a
// checkpoint first does so, and the others then find that they need not.
void Scheduler::Displace(Lock& lock) {
  const Strand* const waiting = Next(lock);
  if (waiting == nullptr) return;
  for (Strand* strand : running_) {
    CountTime(*strand, lock);
    if (Yields(*strand, *waiting, lock)) strand->Alert();
  }
}

bool Scheduler::Attend(Strand& strand) {
  Lock lock(*this);
  if (!strand.job->stop_.ok()) return false;
  if (strand.state == Strand::State::kRunning) {
    const Strand* const waiting = Next(lock);
    if (waiting == nullptr || !Yields(strand, *waiting, lock)) return true;
  }
  Release(strand, lock);
  Enqueue(strand, lock);
  return AwaitWorker(strand, lock);
}

// Sleeps until the strand has a worker, and releases the lock. Returns false if the job was
// stopped.
bool Scheduler::AwaitWorker(Strand& strand, Lock& lock) {
  Dispatch(lock, strand.thread);
  const auto granted = [&] { return strand.state == Strand::State::kRunning; };
  while (!lock.Await(strand.thread->signal, 1h, granted)) continue;
  const bool wanted = strand.job->stop_.ok();
  const bool heavy = strand.job->standing_.priority().heavy;
  lock.Unlock();
  strand.thread->handover.Accept();
  CountWait(strand, heavy);
  return wanted;
}

void Scheduler::CountWait(const Strand& strand, bool heavy) {
  strand.job->waited_.fetch_add(strand.waited.count(), std::memory_order_relaxed);
  observer_(heavy, strand.waited);
}

absl::Status Scheduler::ForEach(Strand& strand, size_t count,
                                absl::FunctionRef<void(size_t)> slice) {
  Loop loop{count, slice, strand};
  const auto take_slices = [&loop](Worker& worker) {
    return worker.Run([&] {
      for (size_t i = loop.next++; i < loop.count; i = loop.next++) {
        Checkpoint();
        loop.slice(i);
      }
      return absl::OkStatus();
    });
  };
  if (count <= 1 || workers_ == 1 || strand.borrowed) return take_slices(strand);
  {
    Lock lock(*this);
    for (; loop.helpers < std::min(count, workers_) - 1; ++loop.helpers) {
      const auto help = [take_slices](Worker& worker) { take_slices(worker).IgnoreError(); };
      Strand& helper = Open(strand.job, help, lock);
      helper.loop = &loop;
      Enqueue(helper, lock);
    }
    Dispatch(lock);
  }
  take_slices(strand).IgnoreError();
  Join(strand, loop);
  const Lock lock(*this);
  return strand.job->stop_;
}

// Dismisses the helpers that never began, and waits for the others without holding a worker.
void Scheduler::Join(Strand& strand, Loop& loop) {
  Lock lock(*this);
  for (Strand* other : std::vector(strand.job->strands_)) {
    if (other->loop != &loop || other->thread != nullptr) continue;
    ready_.erase(other);
    Close(*other, lock);
    delete other;
  }
  if (loop.helpers == 0) return;
  loop.owner_waits = true;
  Release(strand, lock);
  AwaitWorker(strand, lock);
}

Scheduler::LongestWaits Scheduler::longest_waits() const {
  const Lock lock(*this);
  LongestWaits longest;
  for (const Strand* strand : ready_) {
    if (strand->only_offers_help()) continue;
    longest.for_worker = std::max<WorkerTime>(longest.for_worker, lock.now() - strand->since);
  }
  for (const Thread& thread : threads_) {
    const Strand* strand = thread.strand;
    if (strand == nullptr || !strand->is_still_blocked()) continue;
    longest.blocked = std::max<WorkerTime>(longest.blocked, lock.now() - strand->seen_at);
  }
  return longest;
}

}  // namespace tokenfeed::server
