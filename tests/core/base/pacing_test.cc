#include "core/base/pacing.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "gtest/gtest.h"

#include "tests/core/scripted_work.h"

namespace tokenfeed {
namespace {

constexpr size_t kLong = 3 * kPartSize + 5;

TEST(PacingTest, PartsCoverEveryIndexOnceWithACheckpointBetweenEachTwo) {
  for (const size_t count : {size_t{0}, size_t{1}, kPartSize, kPartSize + 1, kLong}) {
    const ScriptedWork work;
    size_t done = 0;
    ForEachPart(count, [&](size_t first, size_t end) {
      EXPECT_EQ(first, std::exchange(done, end));
      EXPECT_EQ(work.checkpoints(), first / kPartSize);
    });
    EXPECT_EQ(done, count);
  }
}

TEST(PacingTest, NoStepOfUpToFourSkipsACheckpoint) {
  for (size_t step = 1; step <= 4; ++step) {
    for (size_t start = 0; start < step; ++start) {
      const ScriptedWork work;
      for (size_t at = start; at < 4096; at += step) CheckpointNear(at);
      EXPECT_GT(work.checkpoints(), 0);
    }
  }
}

TEST(PacingTest, FindsAPatternThatLiesAcrossTwoParts) {
  for (size_t at = kPartSize - 4; at < kPartSize + 4; ++at) {
    const std::string text = std::string(at, '.') + "abc";
    EXPECT_EQ(PacedFind(text, "abc"), at);
    EXPECT_EQ(PacedFind(text, "abc", at + 1), std::string::npos);
    EXPECT_EQ(PacedFind(text, "", text.size()), text.size());
  }
}

TEST(PacingTest, BulkOperationsMatchTheStandardOnes) {
  std::vector<uint32_t> numbers(kLong);
  std::iota(numbers.begin(), numbers.end(), 0);
  Buffer<uint32_t> copy;
  EXPECT_EQ(CountCheckpoints([&] { PacedAppend(copy, numbers); }), 3);
  EXPECT_EQ(CountCheckpoints([&] { PacedReverse(std::span(copy)); }), 1);
  std::ranges::reverse(numbers);
  EXPECT_TRUE(std::ranges::equal(copy, numbers));

  const auto key = [](uint32_t number) { return number % 7; };
  EXPECT_GT(CountCheckpoints([&] { PacedSort(copy, key); }), 3);
  std::ranges::sort(numbers, {}, key);
  EXPECT_TRUE(std::ranges::equal(copy, numbers));

  std::string text(kLong, 'a');
  EXPECT_EQ(CountCheckpoints([&] { PacedAppend(text, std::string(kLong, 'b')); }), 6);
  EXPECT_TRUE(text == std::string(kLong, 'a') + std::string(kLong, 'b'));
}

TEST(PacingTest, AFullVectorGrowsInParts) {
  std::vector<int> numbers(kLong, 7);
  EXPECT_GT(CountCheckpoints([&] { PacedMakeRoom(numbers); }), 3);
  EXPECT_GT(numbers.capacity(), kLong);
  EXPECT_EQ(CountCheckpoints([&] { PacedMakeRoom(numbers); }), 0);
  EXPECT_GT(CountCheckpoints([&] { PacedResize(numbers, 2 * kLong, 7); }), 3);
  EXPECT_TRUE(numbers == std::vector<int>(2 * kLong, 7));
}

}  // namespace
}  // namespace tokenfeed
