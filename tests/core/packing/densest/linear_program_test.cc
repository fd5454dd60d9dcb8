#include "core/packing/densest/linear_program.h"

#include <map>
#include <random>
#include <vector>

#include "gmock/gmock.h"

namespace tokenfeed {
namespace {

using Counts = std::map<uint32_t, uint32_t>;

std::vector<LengthCount> HistogramOf(const Counts& counts) {
  std::vector<LengthCount> histogram;
  for (const auto& [length, count] : counts) histogram.push_back({length, count});
  return histogram;
}

Counts CountsOf(const Patterns& patterns, const RowLimits& limits) {
  Counts counts;
  for (const RowPattern& pattern : patterns) {
    EXPECT_LE(pattern.Sequences(), limits.max_sequences);
    EXPECT_LT(pattern.Slack(limits), limits.capacity);
    for (const auto [length, count] : pattern.contents) counts[length] += count * pattern.rows;
  }
  return counts;
}

// The lengths of 100,000 full rows of three sequences, so that this is the optimum.
Counts CutRows(const RowLimits& limits) {
  std::mt19937 random(1);
  Counts counts;
  for (int i = 0; i < 100; ++i) {
    const uint32_t first = 1 + random() % (limits.capacity / 2);
    const uint32_t second = 1 + random() % (limits.capacity / 3);
    const uint32_t third = limits.capacity - first - second - 2 * limits.gap;
    for (const uint32_t length : {first, second, third}) counts[length] += 1000;
  }
  return counts;
}

TEST(SolveLinearProgram, ComesWithinRoundingOfTheOptimum) {
  for (const RowLimits limits : {RowLimits{100}, RowLimits{100, 1}, RowLimits{100, 1, 3}}) {
    const Counts counts = CutRows(limits);
    WorkBudget budget(1'000'000'000);
    const auto program = SolveLinearProgram(HistogramOf(counts), limits, budget);
    ASSERT_TRUE(program);
    EXPECT_EQ(CountsOf(program->patterns, limits), counts);
    EXPECT_EQ(program->least_rows, 100'000);
    EXPECT_LE(CountRows(program->patterns), 100'010);
  }
}

TEST(SolveLinearProgram, DeclinesWhatItCannotAfford) {
  WorkBudget budget(1000);
  EXPECT_FALSE(SolveLinearProgram(HistogramOf(CutRows({100})), {100}, budget));
  EXPECT_EQ(budget.left(), 1000);
  WorkBudget endless(UINT64_MAX);
  EXPECT_FALSE(SolveLinearProgram(HistogramOf({{7, 1}}), {UINT32_MAX}, endless));
}

}  // namespace
}  // namespace tokenfeed
