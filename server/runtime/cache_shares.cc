#include "server/runtime/cache_shares.h"

#include <algorithm>
#include <bit>
#include <queue>
#include <utility>

namespace tokenfeed::server {

CacheBudget CacheBudget::For(std::optional<uint64_t> given, uint64_t max_memory) {
  const uint64_t total = given.value_or(std::min(uint64_t{512} << 20, max_memory / 8));
  const uint64_t most = given.value_or(std::min(total, uint64_t{32} << 20));
  return {total, std::min(most, uint64_t{1} << 20), most};
}

std::vector<uint64_t> ShareCaches(const CacheBudget& budget, std::span<const CacheUse> uses) {
  if (budget.most * uses.size() <= budget.total) return std::vector(uses.size(), budget.most);
  // Half of the budget is always free to follow use. A power of two changes seldom with the count.
  const uint64_t least = std::min(budget.least, std::bit_floor(budget.total / 2 / uses.size()));
  std::vector<uint64_t> shares(uses.size(), least);
  uint64_t left = budget.total - least * uses.size();

  // Each step doubles the share that has the most words for each byte.
  std::priority_queue<std::pair<double, size_t>> claims;
  const auto claim = [&](size_t i) {
    constexpr double kHoldersAdvantage = 4;
    const bool has_it = 2 * shares[i] <= uses[i].bytes;
    const double words = has_it ? kHoldersAdvantage * (uses[i].words + 1) : uses[i].words;
    if (words >= 1 && shares[i] > 0) claims.emplace(words / static_cast<double>(shares[i]), i);
  };
  for (size_t i = 0; i < uses.size(); ++i) claim(i);
  while (!claims.empty()) {
    const size_t i = claims.top().second;
    claims.pop();
    if (shares[i] > left || 2 * shares[i] > budget.most) continue;
    left -= shares[i];
    shares[i] *= 2;
    claim(i);
  }
  return shares;
}

}  // namespace tokenfeed::server
