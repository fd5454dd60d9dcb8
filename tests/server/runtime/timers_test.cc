#include "server/runtime/timers.h"

#include <latch>
#include <string>

#include "absl/time/clock.h"
#include "gtest/gtest.h"

namespace tokenfeed::server {
namespace {

TEST(Timers, RingInOrderUnlessCancelled) {
  std::string rung;
  std::latch all_set(1);
  std::latch done(1);
  Timers timers;
  const absl::Time now = absl::Now();
  timers.Set(now + absl::Hours(9), [&] { rung += "late"; });
  timers.Set(now, [&] { all_set.wait(); });
  timers.Set(now + absl::Milliseconds(3), [&] { done.count_down(); });
  timers.Set(now + absl::Milliseconds(2), [&] { rung += "b"; });
  timers.Cancel(timers.Set(now + absl::Milliseconds(2), [&] { rung += "cancelled"; }));
  timers.Set(now + absl::Milliseconds(1), [&] { rung += "a"; });
  all_set.count_down();
  done.wait();
  EXPECT_EQ(rung, "ab");
}

}  // namespace
}  // namespace tokenfeed::server
