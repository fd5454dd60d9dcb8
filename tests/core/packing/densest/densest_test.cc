#include "core/packing/densest/densest.h"

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <set>
#include <vector>

#include "absl/strings/str_format.h"
#include "gmock/gmock.h"

#include "core/packing/best_fit.h"
#include "core/packing/densest/lower_bound.h"

namespace tokenfeed {
namespace {

using Lengths = std::vector<uint32_t>;

// Most are near the middle of the range. The standard fixes mt19937's output.
Lengths BellLengths(size_t count, uint32_t shortest, uint32_t longest, uint32_t seed) {
  std::mt19937 random(seed);
  Lengths lengths(count);
  for (uint32_t& length : lengths) {
    uint64_t sum = 0;
    for (int i = 0; i < 2; ++i) sum += random() % (uint64_t{longest} - shortest + 1);
    length = shortest + sum / 2;
  }
  return lengths;
}

testing::AssertionResult IsPlanOf(const RowPlan& plan, const Lengths& lengths,
                                  const RowLimits& limits) {
  if (plan.sequences.size() != lengths.size() || plan.RowStart(plan.rows()) != lengths.size()) {
    return testing::AssertionFailure() << "it has " << plan.sequences.size() << " sequences";
  }
  for (size_t i = 0; i < plan.rows(); ++i) {
    if (plan.Row(i).empty()) return testing::AssertionFailure() << "row " << i << " is empty";
    OpenRow row(limits);
    for (const uint32_t index : plan.Row(i)) {
      const uint32_t length = lengths.at(index);
      if (length > row.room()) return testing::AssertionFailure() << "row " << i << " overflows";
      row.Add(length);
    }
  }
  if (!std::ranges::equal(std::set(plan.sequences.begin(), plan.sequences.end()),
                          InputOrder(lengths.size()))) {
    return testing::AssertionFailure() << "a sequence is missing";
  }
  return testing::AssertionSuccess();
}

// FNV-1a over whole numbers.
uint64_t Digest(const RowPlan& plan) {
  uint64_t digest = 0xCBF29CE484222325;
  for (const auto* numbers : {&plan.sequences, &plan.row_ends}) {
    for (const uint32_t number : *numbers) digest = (digest ^ number) * 0x100000001B3;
  }
  return digest;
}

TEST(Densest, KeepsToTheLimitsAndNeverLosesToBestFit) {
  std::mt19937 random(1);
  int wins = 0;
  for (uint32_t round = 0; round < 400; ++round) {
    const uint32_t capacity = std::array{12U, 60U, 500U, 1U << 20, UINT32_MAX}[round % 5];
    RowLimits limits = {capacity, static_cast<uint32_t>(random() % 2)};
    if (random() % 3 == 0) limits.max_sequences = 1 + random() % 6;
    const uint32_t longest = capacity / (1 + random() % 4);
    const size_t count = random() % (capacity <= 60 ? 4000 : 300);
    const Lengths lengths = BellLengths(count, 1 + random() % (longest / 2), longest, round);
    const RowPlan plan = Densest(lengths, limits);
    ASSERT_TRUE(IsPlanOf(plan, lengths, limits)) << "round " << round;
    const size_t best_fit = BestFit(lengths, limits).rows();
    ASSERT_LE(plan.rows(), best_fit) << "round " << round;
    ASSERT_GE(plan.rows(), LeastRows(OrderByLength(lengths).histogram, limits));
    wins += plan.rows() < best_fit ? 1 : 0;
  }
  EXPECT_GT(wins, 100);
}

TEST(Densest, PlansNoRowsForNoSequences) { EXPECT_EQ(Densest({}, {8}).rows(), 0); }

TEST(Densest, SolvesTheWorstCaseOfBestFit) {
  Lengths lengths;
  for (const uint32_t length : {510, 270, 260, 230, 230})
    lengths.insert(lengths.end(), 600, length);
  EXPECT_EQ(BestFit(lengths, {1000}).rows(), 1100);
  EXPECT_EQ(Densest(lengths, {1000}).rows(), 900);
}

TEST(Densest, SpreadsShortSequencesUnderALimitOnTheirNumber) {
  Lengths lengths(400, 250);
  lengths.insert(lengths.end(), 1600, 10);
  const RowLimits limits = {.capacity = 1000, .max_sequences = 10};
  EXPECT_EQ(BestFit(lengths, limits).rows(), 260);
  EXPECT_EQ(Densest(lengths, limits).rows(), 200);
}

TEST(Densest, DealsEqualLengthsInInputOrder) {
  const Lengths lengths = BellLengths(5000, 20, 110, 1);
  const RowPlan plan = Densest(lengths, {200});
  ASSERT_LT(plan.rows(), BestFit(lengths, {200}).rows());
  std::map<uint32_t, Lengths> dealt;
  for (const uint32_t index : plan.sequences) dealt[lengths[index]].push_back(index);
  for (const auto& [length, indices] : dealt)
    EXPECT_TRUE(std::ranges::is_sorted(indices)) << length;
}

// Saved epochs depend on these plans. If this test fails, mend the code and not the numbers.
TEST(Densest, NeverChanges) {
  const auto plan = [](size_t count, uint32_t shortest, uint32_t longest, RowLimits limits) {
    const RowPlan planned = Densest(BellLengths(count, shortest, longest, 7), limits);
    return absl::StrFormat("%d rows, %016x", planned.rows(), Digest(planned));
  };
  EXPECT_EQ(plan(1024, 30, 300, {384}), "441 rows, 9e986b2b5920035b");
  EXPECT_EQ(plan(1024, 50, 250, {512, 1}), "302 rows, d9af2bf07b4c9fd0");
  EXPECT_EQ(plan(1024, 1, 200, {1024, 0, 11}), "104 rows, 4fb96db623a22c1f");
  EXPECT_EQ(plan(50'000, 20, 110, {200}), "16200 rows, aaa7180dbb255f13");
  EXPECT_EQ(plan(50'000, 5, 90, {160, 1, 4}), "15026 rows, 6a3f0756fb967953");
  EXPECT_EQ(plan(2000, 100'000, 500'000, {1 << 20}), "579 rows, 02f7b02a47872948");
}

}  // namespace
}  // namespace tokenfeed
