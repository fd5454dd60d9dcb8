#include "core/text/kernels.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <vector>

#include "gmock/gmock.h"

#include "tests/support/vector_targets.h"

namespace tokenfeed {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;

// A page between two that fault when touched.
class FencedPage {
 public:
  FencedPage() { EXPECT_EQ(mprotect(begin(), size_, PROT_READ | PROT_WRITE), 0); }
  ~FencedPage() { munmap(pages_, 3 * size_); }

  char* begin() const { return pages_ + size_; }
  char* end() const { return pages_ + 2 * size_; }

 private:
  size_t size_ = getpagesize();
  char* pages_ =
      static_cast<char*>(mmap(nullptr, 3 * size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

std::vector<uint64_t> RandomMask(std::mt19937_64& random) {
  return {0, ~uint64_t{0}, random(), random() & 0x0101, uint64_t{1} << 63, 1, random()};
}

TEST(KernelsTest, ScalarTwinsOnAWorkedExample) {
  const std::vector<ByteSet> sets = {ByteSet("a"), ByteSet::Range(0x80, 0xFF)};
  std::vector<uint64_t> masks(2);
  scalar::MatchBytes("aéba", sets, masks.data());
  EXPECT_THAT(masks, ElementsAre(0b10001, 0b00110));

  Buffer<uint32_t> positions;
  scalar::AppendSetBits(masks, 100, positions);
  EXPECT_THAT(positions, ElementsAre(100, 104, 165, 166));

  Span span{4, 66};
  scalar::SubtractSetBits(masks, {&span, 1});
  EXPECT_EQ(span, (Span{3, 63}));
}

TEST(KernelsTest, MatchBytesEqualsItsTwinAndStaysInsideTheText) {
  std::mt19937_64 random(1);
  std::vector<ByteSet> sets = {ByteSet::Range(0, 255), ByteSet(), ByteSet::Range(0, 0), {}, {}};
  for (int i = 0; i < 200; ++i) sets[3 + i % 2].Add(random());
  const FencedPage page;
  std::ranges::generate(page, [&] { return static_cast<char>(random()); });
  ForEachVectorTarget([&] {
    for (size_t size = 0; size <= 260; ++size) {
      for (const char* start : {page.begin(), page.end() - size}) {
        std::vector<uint64_t> ours(BlockCount(size) * sets.size(), 7);
        std::vector<uint64_t> wanted = ours;
        MatchBytes({start, size}, sets, ours.data());
        scalar::MatchBytes({start, size}, sets, wanted.data());
        ASSERT_EQ(ours, wanted) << size;
      }
    }
  });
}

TEST(KernelsTest, AppendSetBitsEqualsItsTwin) {
  std::mt19937_64 random(2);
  ForEachVectorTarget([&] {
    Buffer<uint32_t> ours;
    Buffer<uint32_t> wanted;
    for (uint32_t base = 0; base < 20; ++base) {
      const std::vector<uint64_t> mask = RandomMask(random);
      AppendSetBits(mask, base, ours);
      scalar::AppendSetBits(mask, base, wanted);
    }
    EXPECT_THAT(ours, ElementsAreArray(wanted.data(), wanted.size()));
  });
}

TEST(KernelsTest, SubtractSetBitsEqualsItsTwin) {
  std::mt19937_64 random(3);
  ForEachVectorTarget([&] {
    const std::vector<uint64_t> mask = RandomMask(random);
    std::vector<Span> ours(mask.size() * kBlockSize);
    for (uint32_t end = 0; end < ours.size(); ++end) ours[end] = {end / 2, end};
    std::vector<Span> wanted = ours;
    SubtractSetBits(mask, ours);
    scalar::SubtractSetBits(mask, wanted);
    EXPECT_EQ(ours, wanted);
  });
}

}  // namespace
}  // namespace tokenfeed
