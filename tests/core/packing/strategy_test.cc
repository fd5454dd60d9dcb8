#include "core/packing/strategy.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "gmock/gmock.h"

#include "core/packing/ordering.h"

namespace tokenfeed {
namespace {

using enum PackingStrategy;
using Lengths = std::vector<uint32_t>;
using RowList = std::vector<std::vector<uint32_t>>;

RowList RowsOf(const RowPlan& plan) {
  RowList rows;
  for (size_t i = 0; i < plan.rows(); ++i)
    rows.emplace_back(plan.Row(i).begin(), plan.Row(i).end());
  return rows;
}

// The oracle tries every row for every sequence.
RowList SlowRows(const Lengths& lengths, const RowLimits& limits, PackingStrategy strategy,
                 uint64_t seed) {
  Buffer<uint32_t> order =
      strategy == kRandom ? ShuffledOrder(lengths.size(), seed) : InputOrder(lengths.size());
  const auto length_of = [&](uint32_t index) { return lengths[index]; };
  if (strategy == kBestFit) std::ranges::stable_sort(order, std::greater(), length_of);
  if (strategy == kSimilarLength) std::ranges::stable_sort(order, std::less(), length_of);
  const bool last_only = strategy == kSequential || strategy == kSimilarLength;
  RowList rows;
  std::vector<uint64_t> used;
  for (const uint32_t index : order) {
    size_t chosen = rows.size();
    for (size_t row = last_only && !rows.empty() ? rows.size() - 1 : 0; row < rows.size(); ++row) {
      const bool fits =
          used[row] + lengths[index] <= limits.capacity && rows[row].size() < limits.max_sequences;
      if (fits && (chosen == rows.size() || (strategy == kBestFit && used[row] > used[chosen]))) {
        chosen = row;
      }
    }
    rows.resize(std::max(rows.size(), chosen + 1));
    used.resize(rows.size());
    rows[chosen].push_back(index);
    used[chosen] += uint64_t{lengths[index]} + limits.gap;
  }
  return rows;
}

TEST(PlanRows, AgreesWithTheOracle) {
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    const uint32_t capacity = round % 10 == 0 ? UINT32_MAX : 1 + random() % 60;
    RowLimits limits = {capacity, static_cast<uint32_t>(random() % 2)};
    if (random() % 3 == 0) limits.max_sequences = 1 + random() % 4;
    const uint32_t longest = round % 2 == 0 ? capacity : 1 + random() % capacity;
    Lengths lengths(random() % 120);
    for (uint32_t& length : lengths) length = 1 + random() % longest;
    for (const auto strategy : {kBestFit, kFirstFit, kRandom, kSimilarLength, kSequential}) {
      ASSERT_EQ(RowsOf(PlanRows(lengths, limits, strategy, round)),
                SlowRows(lengths, limits, strategy, round))
          << "round " << round << ", strategy " << static_cast<int>(strategy);
    }
    ASSERT_LE(PlanRows(lengths, limits, kDensest).rows(),
              PlanRows(lengths, limits, kBestFit).rows());
  }
}

TEST(PlanRows, FillsTheLargestRowExactly) {
  EXPECT_EQ(RowsOf(PlanRows(Lengths{UINT32_MAX, 1, UINT32_MAX - 2}, {UINT32_MAX, 1}, kBestFit)),
            (RowList{{0}, {2, 1}}));
}

TEST(ShuffledOrder, NeverChanges) {
  EXPECT_THAT(ShuffledOrder(10, 42), testing::ElementsAre(0, 9, 5, 8, 6, 4, 7, 2, 1, 3));
}

}  // namespace
}  // namespace tokenfeed
