// Nothing here is timed. Work that spins ends only when other work has had its turn, so a scheduler
// that gave none would hang.

#include "server/runtime/scheduler.h"

#include <atomic>
#include <deque>
#include <future>
#include <latch>
#include <ranges>
#include <stdexcept>
#include <thread>
#include <vector>

#include "core/base/buffer.h"
#include "tests/support/status.h"

namespace tokenfeed::server {
namespace {

using namespace std::chrono_literals;
using Job = std::shared_ptr<Scheduler::Job>;
using Outcome = std::future<absl::Status>;

template <typename Done>
void SpinUntil(Done done) {
  while (!done()) {
    Checkpoint();
    std::this_thread::yield();
  }
}

class SchedulerTest : public testing::Test, private Account::Lender {
 protected:
  Job NewJob(Scheduler& scheduler) {
    return std::make_shared<Scheduler::Job>(scheduler, Account::Open(*this));
  }

  // `work` takes the Executor.
  template <typename Work>
  static Outcome Post(const Job& job, Work work, WorkerTime expected = {}) {
    std::promise<absl::Status> promise;
    Outcome outcome = promise.get_future();
    job->Post(
        [promise = std::move(promise), work](Worker& worker) mutable {
          promise.set_value(worker.Run([&] {
            work(worker);
            return absl::OkStatus();
          }));
        },
        expected);
    return outcome;
  }

  absl::Status Approve(uint64_t own, uint64_t /*total*/) override {
    return own < 1 << 20 ? absl::OkStatus() : absl::UnavailableError("no room");
  }

  std::atomic<bool> done_ = false;
  std::atomic<int> begun_ = 0;
};

TEST_F(SchedulerTest, PausesLongWorkForAShortCall) {
  Scheduler scheduler(2);
  const auto spin = [&](Executor& /*executor*/) {
    ++begun_;
    SpinUntil([&] { return done_.load(); });
  };
  std::vector<Outcome> outcomes(6);
  for (Outcome& outcome : outcomes) outcome = Post(NewJob(scheduler), spin);
  SpinUntil([&] { return begun_ == 6; });
  EXPECT_OK(Post(NewJob(scheduler), [&](Executor& /*executor*/) { done_ = true; }, 60ms).get());
  for (Outcome& outcome : outcomes) EXPECT_OK(outcome.get());
}

TEST_F(SchedulerTest, RunsEverySliceOnceAndNoMoreAtOnceThanItHasWorkers) {
  Scheduler scheduler(3);
  std::atomic<int> running = 0;
  std::atomic<bool> too_many = false;
  std::deque<std::vector<int>> counts;
  std::vector<Outcome> outcomes;
  for (int i = 0; i < 40; ++i) {
    const auto work = [&, &count = counts.emplace_back(i * 5)](Executor& executor) {
      EXPECT_OK(executor.ForEach(count.size(), [&](size_t slice) {
        if (++running > 3) too_many = true;
        std::this_thread::sleep_for(50us);
        ++count[slice];
        --running;
      }));
    };
    outcomes.push_back(Post(NewJob(scheduler), work, (40 - i) * 5ms));
  }
  for (Outcome& outcome : outcomes) EXPECT_OK(outcome.get());
  EXPECT_FALSE(too_many);
  for (const auto& count : counts) EXPECT_THAT(count, testing::Each(1));
}

TEST_F(SchedulerTest, SpreadsSlicesOverIdleWorkers) {
  Scheduler scheduler(3);
  std::latch together(3);
  const auto work = [&](Executor& executor) {
    EXPECT_OK(executor.ForEach(3, [&](size_t /*slice*/) { together.arrive_and_wait(); }));
  };
  EXPECT_OK(Post(NewJob(scheduler), work).get());
}

TEST_F(SchedulerTest, LendsTheWorkerOfWorkThatIsBlocked) {
  Scheduler scheduler(1);
  std::latch disk(1);
  Outcome reader = Post(NewJob(scheduler), [&](Executor& /*executor*/) {
    const BlockingCall blocking;
    ++begun_;
    disk.wait();
  });
  SpinUntil([&] { return begun_ == 1 && scheduler.longest_waits().blocked > 0s; });
  EXPECT_OK(Post(NewJob(scheduler), [&](Executor& /*executor*/) { disk.count_down(); }, 1s).get());
  EXPECT_OK(reader.get());
  EXPECT_EQ(scheduler.longest_waits().blocked, 0s);
}

TEST_F(SchedulerTest, KeepsThreadsForTinyTasks) {
  Scheduler scheduler(8);
  std::promise<void> release;
  const auto wait = [&, released = release.get_future().share()](Executor& /*executor*/) {
    ++begun_;
    const BlockingCall blocked;
    released.wait();
  };
  std::vector<Outcome> outcomes(600);
  for (Outcome& outcome : outcomes) outcome = Post(NewJob(scheduler), wait, 1ms);
  SpinUntil([&] { return begun_ >= 8 + 384; });
  std::this_thread::sleep_for(100ms);  // For any more to begin.
  EXPECT_EQ(begun_, 8 + 384);
  EXPECT_OK(Post(NewJob(scheduler), [&](Executor& /*executor*/) { release.set_value(); }).get());
  for (Outcome& outcome : outcomes) EXPECT_OK(outcome.get());
}

TEST_F(SchedulerTest, DoesNotLetLightWorkStarveHeavyWork) {
  Scheduler scheduler(1);
  // Each light job posts the next, so that one is always waiting.
  const std::function<void()> chain = [&] {
    NewJob(scheduler)->Post([&](Worker& /*worker*/) {
      if (!done_) chain();
      if (done_) ++begun_;
    });
  };
  chain();
  EXPECT_OK(Post(NewJob(scheduler), [&](Executor& /*executor*/) { done_ = true; }, 1s).get());
  SpinUntil([&] { return begun_ > 0; });
}

TEST_F(SchedulerTest, StopsWorkThatRunsOrIsPausedOrWaits) {
  Scheduler scheduler(2);
  const auto spin = [&](Executor& executor) {
    ++begun_;
    const auto for_ever = [](size_t /*slice*/) { SpinUntil([] { return false; }); };
    EXPECT_THAT(executor.ForEach(9, for_ever), FailsWith(absl::StatusCode::kCancelled, "first"));
    Checkpoint();
  };
  std::vector<std::pair<Job, Outcome>> jobs(50);
  for (auto& [job, outcome] : jobs) outcome = Post(job = NewJob(scheduler), spin, 1s);
  SpinUntil([&] { return begun_ >= 3; });
  EXPECT_GT(scheduler.longest_waits().for_worker, 0s);
  for (auto& [job, outcome] : std::views::reverse(jobs)) {
    job->Stop(absl::CancelledError("first"));
    job->Stop(absl::AbortedError("second"));
    EXPECT_THAT(outcome.get(), FailsWith(absl::StatusCode::kCancelled, "first"));
  }
}

TEST_F(SchedulerTest, TellsWhyASliceFailedAndStopsTheOthers) {
  Scheduler scheduler(2);
  const auto failure_of = [&](void (*fail)()) {
    const auto work = [&](Executor& executor) {
      executor
          .ForEach(2, [&](size_t slice) { slice == 0 ? SpinUntil([] { return false; }) : fail(); })
          .IgnoreError();
      Checkpoint();
    };
    return Post(NewJob(scheduler), work).get();
  };
  EXPECT_THAT(failure_of([] { Buffer<char>().Room(2 << 20); }),
              FailsWith(absl::StatusCode::kUnavailable, "no room"));
  EXPECT_THAT(failure_of([] { throw std::bad_alloc(); }),
              FailsWith(absl::StatusCode::kResourceExhausted, "--max-memory"));
  EXPECT_THAT(failure_of([] { throw std::logic_error("a bug"); }),
              FailsWith(absl::StatusCode::kInternal, "a bug"));
}

TEST_F(SchedulerTest, RunsATinyTaskOnTheCallingThreadOnlyIfAWorkerIsFree) {
  Scheduler scheduler(1);
  const auto thread_of_task = [&] {
    std::promise<std::thread::id> id;
    NewJob(scheduler)->RunOrPost(
        [&](Worker& /*worker*/) { id.set_value(std::this_thread::get_id()); });
    return id.get_future().get();
  };
  EXPECT_EQ(thread_of_task(), std::this_thread::get_id());
  Outcome busy = Post(NewJob(scheduler),
                      [&](Executor& /*executor*/) { SpinUntil([&] { return done_.load(); }); });
  EXPECT_NE(thread_of_task(), std::this_thread::get_id());
  done_ = true;
  EXPECT_OK(busy.get());
}

}  // namespace
}  // namespace tokenfeed::server
