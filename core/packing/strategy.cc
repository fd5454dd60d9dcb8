#include "core/packing/strategy.h"

#include <utility>

#include "core/base/pacing.h"
#include "core/packing/best_fit.h"
#include "core/packing/densest/densest.h"
#include "core/packing/first_fit.h"
#include "core/packing/ordering.h"

namespace tokenfeed {
namespace {

// In `order`, starting a new row whenever a sequence does not fit the last.
RowPlan NextFit(std::span<const uint32_t> lengths, Buffer<uint32_t> order,
                const RowLimits& limits) {
  RowPlan plan{.sequences = std::move(order)};
  OpenRow row(limits);
  for (size_t i = 0; i < lengths.size(); ++i) {
    CheckpointNear(i);
    const uint32_t length = lengths[plan.sequences[i]];
    if (length > row.room()) {
      plan.row_ends.push_back(i);
      row.Clear();
    }
    row.Add(length);
  }
  if (!lengths.empty()) plan.row_ends.push_back(lengths.size());
  return plan;
}

}  // namespace

RowPlan PlanRows(std::span<const uint32_t> lengths, const RowLimits& limits,
                 PackingStrategy strategy, uint64_t seed) {
  switch (strategy) {
    case PackingStrategy::kDensest:
      return Densest(lengths, limits);
    case PackingStrategy::kBestFit:
      return BestFit(lengths, limits);
    case PackingStrategy::kFirstFit:
      return FirstFit(lengths, InputOrder(lengths.size()), limits);
    case PackingStrategy::kRandom:
      return FirstFit(lengths, ShuffledOrder(lengths.size(), seed), limits);
    case PackingStrategy::kSimilarLength:
      return NextFit(lengths, OrderByLength(lengths).indices, limits);
    case PackingStrategy::kSequential:
    case PackingStrategy::kConcatenate:
      break;
  }
  return NextFit(lengths, InputOrder(lengths.size()), limits);
}

}  // namespace tokenfeed
