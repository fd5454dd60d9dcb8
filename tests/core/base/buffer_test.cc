#include "core/base/buffer.h"

#include "gmock/gmock.h"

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

}  // namespace
}  // namespace tokenfeed
