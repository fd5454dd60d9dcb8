#include "server/runtime/worker_pool.h"

#include <latch>

#include "tests/support/status.h"

namespace tokenfeed::server {
namespace {

absl::Status Proceed() { return absl::OkStatus(); }

TEST(WorkerPool, RunsASmallTaskWhileLargeOnesFillTheirLane) {
  std::latch small_done(1);
  std::atomic<int> running = 0;
  std::atomic<int> done = 0;
  {
    WorkerPool pool(1);
    for (int i = 0; i < 3; ++i) {
      pool.Post(Lane::kLarge, [&] {
        EXPECT_EQ(++running, 1);
        small_done.wait();
        --running;
        ++done;
      });
    }
    while (running == 0) std::this_thread::yield();
    pool.Post(Lane::kSmall, [&] { small_done.count_down(); });
  }
  EXPECT_EQ(done, 3);
}

TEST(WorkerPool, ACallerTakesThePlaceOfASleepingThreadOnly) {
  const std::thread::id caller = std::this_thread::get_id();
  std::latch busy(2);
  std::latch release(1);
  std::atomic<std::thread::id> runner;
  {
    WorkerPool pool(1);
    while (runner != caller) {
      runner = std::thread::id();
      pool.RunOrPost([&] { runner = std::this_thread::get_id(); });
      while (runner == std::thread::id()) std::this_thread::yield();
    }
    for (const Lane lane : {Lane::kLarge, Lane::kSmall}) {
      pool.Post(lane, [&] {
        busy.count_down();
        release.wait();
      });
    }
    busy.wait();
    pool.RunOrPost([&] { runner = std::this_thread::get_id(); });
    release.count_down();
  }
  EXPECT_NE(runner, caller);
}

TEST(WorkerPool, SpreadsSlicesOverIdleWorkers) {
  std::latch together(3);
  std::latch done(1);
  WorkerPool pool(3);
  pool.Post(Lane::kLarge, [&] {
    EXPECT_OK(pool.ForEach(3, [&](size_t) { together.arrive_and_wait(); }, Proceed));
    done.count_down();
  });
  done.wait();
}

TEST(WorkerPool, RunsEachSliceOnceUnderLoad) {
  std::atomic<int> correct = 0;
  {
    WorkerPool pool(3);
    for (size_t count = 0; count < 500; ++count) {
      pool.Post(count % 3 == 0 ? Lane::kSmall : Lane::kLarge, [&, count] {
        std::vector<int> runs(count);
        EXPECT_OK(pool.ForEach(count, [&](size_t i) { ++runs[i]; }, Proceed));
        correct += runs == std::vector(count, 1) ? 1 : 0;
      });
    }
  }
  EXPECT_EQ(correct, 500);
}

TEST(WorkerPool, StopsAtACancellationOrAnException) {
  WorkerPool pool(2);
  std::atomic<int> runs = 0;
  const auto check = [&] { return runs < 10 ? absl::OkStatus() : absl::CancelledError("enough"); };
  EXPECT_THAT(pool.ForEach(
                  1000, [&](size_t) { ++runs; }, check),
              FailsWith(absl::StatusCode::kCancelled, "enough"));
  EXPECT_LE(runs, 13);
  EXPECT_THAT(pool.ForEach(
                  5, [](size_t) { throw std::bad_alloc(); }, Proceed),
              FailsWith(absl::StatusCode::kResourceExhausted, "memory"));
}

}  // namespace
}  // namespace tokenfeed::server
