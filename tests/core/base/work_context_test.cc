#include "core/base/work_context.h"

#include <string>

#include "gtest/gtest.h"

#include "tests/core/scripted_work.h"

namespace tokenfeed {
namespace {

TEST(WorkContextTest, NoContextIsCurrentDuringAPauseAndAStopThrows) {
  ScriptedWork work([&](size_t checkpoint) {
    EXPECT_EQ(WorkContext::current(), nullptr);
    return checkpoint == 0;
  });
  Checkpoint();
  EXPECT_THROW(Checkpoint(), Interrupted);
  EXPECT_EQ(WorkContext::current(), &work);
}

TEST(WorkContextTest, AScopeWithoutAContextHidesTheCheckpointsInIt) {
  const ScriptedWork work(ScriptedWork::StopAt(0));
  {
    const WorkContext::Scope outside(nullptr);
    Checkpoint();
  }
  EXPECT_THROW(Checkpoint(), Interrupted);
}

TEST(WorkContextTest, NestedBlockingCallsAreOneWait) {
  const ScriptedWork work;
  {
    const BlockingCall outer;
    {
      const BlockingCall inner;
    }
    EXPECT_EQ(work.waits(), 1);
  }
  EXPECT_EQ(work.waits(), 2);
  const BlockingCall next;
  EXPECT_EQ(work.waits(), 3);
}

}  // namespace
}  // namespace tokenfeed
