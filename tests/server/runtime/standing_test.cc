#include "server/runtime/standing.h"

#include "gtest/gtest.h"

namespace tokenfeed::server {
namespace {

using namespace std::chrono_literals;

class StandingTest : public testing::Test {
 protected:
  Standing Expecting(Service service) const {
    Standing standing;
    standing.Expect(service, front_);
    return standing;
  }

  Service front_{};
};

TEST_F(StandingTest, PutsLessServiceFirstButLetsEqualsFinish) {
  Standing running = Expecting(40ms);
  running.Add(30ms, front_);
  EXPECT_TRUE(Expecting(4ms).rank().Displaces(running.rank()));
  EXPECT_FALSE(Expecting(40ms).rank().Displaces(running.rank()));
  EXPECT_LT(running.rank().Resuming(), Expecting(40ms).rank());
  running.Add(40ms, front_);
  EXPECT_TRUE(Expecting(40ms).rank().Displaces(running.rank()));
}

TEST_F(StandingTest, GoesByTheServiceHadHoweverSmallTheRequest) {
  Standing small_request;
  small_request.Add(1s, front_);
  EXPECT_TRUE(small_request.rank().heavy);
  EXPECT_TRUE(Expecting(100ms).rank().Displaces(small_request.rank()));
  EXPECT_FALSE(small_request.rank().Displaces(Expecting(100ms).rank()));
}

TEST_F(StandingTest, ForgetsTheSizeOfLightWorkOnly) {
  Standing light = Expecting(64ms);
  Standing heavy = Expecting(1s);
  light.ForgetExpected();
  heavy.ForgetExpected();
  EXPECT_LT(light.rank(), Expecting(32ms).rank());
  EXPECT_TRUE(heavy.rank().heavy);
}

TEST_F(StandingTest, HasHeavyJobsTakeTurnsWhateverTheirAge) {
  Standing old = Expecting(1s);
  old.Add(1h, front_);
  Standing young = Expecting(1s);
  EXPECT_FALSE(young.rank().Displaces(old.rank()));
  old.Add(30ms, front_);
  EXPECT_TRUE(young.rank().Displaces(old.rank()));
  EXPECT_FALSE(old.rank().Resuming().Displaces(young.rank()));
  young.Add(60ms, front_);
  EXPECT_TRUE(old.rank().Displaces(young.rank()));
}

TEST_F(StandingTest, GivesAJobThatRestedNoMoreThanATurnOrTwo) {
  Standing rested = Expecting(10s);
  Standing busy = Expecting(1s);
  busy.Add(1s, front_);
  rested.Rest(1s, front_);
  EXPECT_TRUE(rested.rank().Displaces(busy.rank()));
  rested.Add(100ms, front_);
  EXPECT_TRUE(busy.rank().Displaces(rested.rank()));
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
  EXPECT_FALSE(paced.rank().heavy);
  EXPECT_TRUE(greedy.rank().heavy);
}

}  // namespace
}  // namespace tokenfeed::server
