#include "server/runtime/standing.h"

#include "gtest/gtest.h"

namespace tokenfeed::server {
namespace {

using namespace std::chrono_literals;

class StandingTest : public testing::Test {
 protected:
  Standing Expecting(WorkerTime time) const {
    Standing standing;
    standing.Expect(time, front_);
    return standing;
  }

  WorkerTime front_{};
};

TEST_F(StandingTest, PutsLessTimeFirstButLetsEqualsFinish) {
  Standing running = Expecting(40ms);
  running.Add(30ms, front_);
  EXPECT_TRUE(Expecting(4ms).priority().Displaces(running.priority()));
  EXPECT_FALSE(Expecting(40ms).priority().Displaces(running.priority()));
  EXPECT_LT(running.priority().Resuming(), Expecting(40ms).priority());
  running.Add(40ms, front_);
  EXPECT_TRUE(Expecting(40ms).priority().Displaces(running.priority()));
}

TEST_F(StandingTest, GoesByTheTimeHadHoweverSmallTheRequest) {
  Standing small_request;
  small_request.Add(1s, front_);
  EXPECT_TRUE(small_request.priority().heavy);
  EXPECT_TRUE(Expecting(100ms).priority().Displaces(small_request.priority()));
  EXPECT_FALSE(small_request.priority().Displaces(Expecting(100ms).priority()));
}

TEST_F(StandingTest, ForgetsTheSizeOfLightWorkOnly) {
  Standing light = Expecting(64ms);
  Standing heavy = Expecting(1s);
  light.ForgetExpected();
  heavy.ForgetExpected();
  EXPECT_LT(light.priority(), Expecting(32ms).priority());
  EXPECT_TRUE(heavy.priority().heavy);
}

TEST_F(StandingTest, HasHeavyJobsTakeTurnsWhateverTheirAge) {
  Standing old = Expecting(1s);
  old.Add(1h, front_);
  Standing young = Expecting(1s);
  EXPECT_FALSE(young.priority().Displaces(old.priority()));
  old.Add(30ms, front_);
  EXPECT_TRUE(young.priority().Displaces(old.priority()));
  EXPECT_FALSE(old.priority().Resuming().Displaces(young.priority()));
  young.Add(60ms, front_);
  EXPECT_TRUE(old.priority().Displaces(young.priority()));
}

TEST_F(StandingTest, GivesAJobThatRestedNoMoreThanATurnOrTwo) {
  Standing rested = Expecting(10s);
  Standing busy = Expecting(1s);
  busy.Add(1s, front_);
  rested.Rest(1s, front_);
  EXPECT_TRUE(rested.priority().Displaces(busy.priority()));
  rested.Add(100ms, front_);
  EXPECT_TRUE(busy.priority().Displaces(rested.priority()));
}

TEST_F(StandingTest, KeepsAStreamLightThatMostlyWaits) {
  Standing paced;
  Standing greedy;
  for (int step = 0; step < 10'000; ++step) {
    paced.Add(1ms, front_);
    paced.Rest(100ms, front_);
    greedy.Add(1ms, front_);
    greedy.Rest(1ms, front_);
  }
  EXPECT_FALSE(paced.priority().heavy);
  EXPECT_TRUE(greedy.priority().heavy);
}

}  // namespace
}  // namespace tokenfeed::server
