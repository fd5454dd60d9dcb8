#include "server/runtime/core_handover.h"

#include <future>
#include <thread>

#include "gtest/gtest.h"

namespace tokenfeed::server {
namespace {

int AllowedCores() {
  cpu_set_t cores;
  EXPECT_EQ(sched_getaffinity(0, sizeof(cores), &cores), 0);
  return CPU_COUNT(&cores);
}

TEST(CoreHandover, ConfinesAThreadOnlyUntilItAccepts) {
  CoreHandover handover;
  std::promise<void> offered;
  std::jthread heir([&, usual = AllowedCores(), sleep = offered.get_future()] {
    sleep.wait();
    EXPECT_EQ(AllowedCores(), 1);
    handover.Accept();
    EXPECT_EQ(AllowedCores(), usual);
  });
  handover.Offer(heir.native_handle());
  offered.set_value();
}

}  // namespace
}  // namespace tokenfeed::server
