#include "core/base/allocation.h"

#include <cstring>
#include <new>

#include "gtest/gtest.h"

#include "tests/core/scripted_work.h"

namespace tokenfeed {
namespace {

void* ReallocateFor(TestAccount& account, void* block, size_t bytes) {
  const ScriptedWork work(ScriptedWork::GoOn, &account);
  return Reallocate(block, bytes);
}

TEST(AllocationTest, ABlockIsChargedToWhoeverResizedItLast) {
  TestAccount first;
  TestAccount second;
  void* block = ReallocateFor(first, nullptr, 1000);
  const size_t header = first.held - 1000;
  block = ReallocateFor(first, block, 5000);
  EXPECT_EQ(first.peak, 5000 + header);
  block = ReallocateFor(second, block, 2000);
  EXPECT_EQ(first.held, 0);
  EXPECT_EQ(second.held, 2000 + header);
  Free(block);
  EXPECT_EQ(second.held, 0);
}

TEST(AllocationTest, ARefusalLeavesTheBlockAndItsCharge) {
  TestAccount account;
  account.limit = 1000;
  void* const block = ReallocateFor(account, nullptr, 5);
  std::memcpy(block, "kept", 5);
  const size_t held = account.held;
  EXPECT_THROW(ReallocateFor(account, block, 1000), std::bad_alloc);
  EXPECT_EQ(account.held, held);
  EXPECT_STREQ(static_cast<char*>(block), "kept");
  Free(block);
}

TEST(AllocationTest, AReservationIsChargedUntilItEnds) {
  TestAccount account;
  account.limit = 1000;
  {
    const ScriptedWork work(ScriptedWork::GoOn, &account);
    Reservation reservation;
    reservation.Resize(600);
    reservation.Resize(900);
    EXPECT_THROW(reservation.Resize(1001), std::bad_alloc);
    EXPECT_EQ(account.held, 900);
  }
  EXPECT_EQ(account.held, 0);
}

}  // namespace
}  // namespace tokenfeed
