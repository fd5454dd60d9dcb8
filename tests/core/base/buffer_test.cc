#include "core/base/buffer.h"

#include <algorithm>

#include "gmock/gmock.h"

#include "tests/core/scripted_work.h"

namespace tokenfeed {
namespace {

using ::testing::ElementsAre;

TEST(BufferTest, KeepsItsContentAsItGrowsAndMoves) {
  Buffer<int> buffer;
  buffer.push_back(1);
  buffer.Append(2, 7);
  int* out = buffer.Room(100'000);
  *out++ = 9;
  buffer.SetEnd(out);
  const Buffer<int> moved = std::move(buffer);
  EXPECT_THAT(moved, ElementsAre(1, 7, 7, 9));
  EXPECT_GE(moved.capacity(), 100'003);
}

TEST(BufferTest, ALargeOneGrowsInPartsOrNotAtAll) {
  constexpr size_t kSize = 5 << 20;
  TestAccount account;
  Buffer<char> buffer;
  buffer.Append(kSize, 'a');
  {
    const ScriptedWork work(ScriptedWork::StopAt(2), &account);
    EXPECT_THROW(buffer.push_back('b'), Interrupted);
  }
  EXPECT_EQ(buffer.capacity(), kSize);
  EXPECT_EQ(account.held, 0);
  EXPECT_EQ(CountCheckpoints([&] { buffer.push_back('b'); }), 4);
  EXPECT_EQ(std::ranges::count(buffer, 'a'), kSize);
  EXPECT_EQ(buffer.back(), 'b');
}

}  // namespace
}  // namespace tokenfeed
