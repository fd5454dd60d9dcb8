#include "core/packing/densest/pool.h"

#include <algorithm>
#include <vector>

#include "core/base/work_context.h"

namespace tokenfeed {
namespace {

// In units of a WorkBudget.
constexpr uint64_t kLookupWork = 12;
constexpr uint64_t kChangeWork = 30;
constexpr uint64_t kPlacementWork = 200;

}  // namespace

LengthCount LengthPool::LongestUpTo(uint32_t length) const {
  budget_.Spend(kLookupWork);
  const auto at = counts_.lower_bound(length);
  return at == counts_.end() ? LengthCount{} : LengthCount{at->first, at->second};
}

void LengthPool::Add(uint32_t length, uint32_t count) {
  budget_.Spend(kChangeWork);
  // Abseil's B-tree loses its nodes if it is refused memory while it splits one, so it is not
  // charged. It is no larger than the histogram, which is.
  const WorkContext::Scope outside(nullptr);
  counts_[length] += count;
}

void LengthPool::Remove(uint32_t length, uint32_t count) {
  budget_.Spend(kChangeWork);
  const auto at = counts_.find(length);
  at->second -= count;
  if (at->second == 0) counts_.erase(at);
}

void LengthPool::PackInto(Patterns& patterns, const RowLimits& limits) {
  std::vector<LengthCount> histogram;
  for (const auto& [length, count] : counts_) histogram.push_back({length, count});
  std::ranges::reverse(histogram);
  counts_.clear();
  const BestFitLayout layout = LayOutBestFit(histogram, limits);
  budget_.Spend(kPlacementWork * (1 + layout.placements.size()));
  AppendPatterns(layout, patterns);
}

}  // namespace tokenfeed
