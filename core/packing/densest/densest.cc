#include "core/packing/densest/densest.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/packing/best_fit.h"
#include "core/packing/densest/budget.h"
#include "core/packing/densest/even_fill.h"
#include "core/packing/densest/exchange.h"
#include "core/packing/densest/linear_program.h"
#include "core/packing/densest/lower_bound.h"
#include "core/packing/densest/pattern.h"

namespace tokenfeed {
namespace {

// Tokenizing costs about 10 units a token, and a search that may gain nothing stays below that.
constexpr uint64_t kWorkPerToken = 5;
// If the quick search saves more than one row in this many, the thorough one gets a larger budget.
constexpr uint64_t kWorthwhile = 1000;
constexpr uint64_t kMaxEarnedFactor = 24;
// The cap on the starting budget, and separately on the budget that is added for such a saving.
constexpr uint64_t kMaxWork = 2'000'000'000;
constexpr uint64_t kMaxQuickWork = kMaxWork / 8;
// The work charged for each placement of best fit: to turn it into patterns, copy those, and finish
// a round that the budget cut short.
constexpr uint64_t kSetupWork = 300;

uint64_t BaseWork(std::span<const LengthCount> histogram) {
  uint64_t tokens = 0;
  for (const auto [length, count] : histogram) tokens += uint64_t{length} * count;
  return std::min(tokens, kMaxWork) * kWorkPerToken;
}

// A budget in proportion to the most that could be saved: `work` for each thousandth (kWorthwhile)
// of `rows` by which they exceed the lower bound `least`, up to `max_factor` times `work`.
uint64_t ScaleByGap(uint64_t work, uint64_t rows, uint64_t least, uint64_t max_factor) {
  constexpr uint64_t kSteps = 64;
  const uint64_t steps = (rows - least) * kWorthwhile * kSteps / rows;
  return std::min(kMaxWork, work * std::min(steps, max_factor * kSteps) / kSteps);
}

// The steps that cost little.
Patterns SearchQuickly(std::span<const LengthCount> histogram, const RowLimits& limits,
                       const BestFitLayout& start, uint32_t least, WorkBudget& budget) {
  Patterns best;
  if (limits.LimitsNumber(histogram.front().length)) {
    best = FillEvenly(histogram, limits, least, budget);
  }
  if (best.empty() || CountRows(best) >= start.rows) {
    best.clear();
    AppendPatterns(start, best);
  }
  ImproveByExchange(best, limits, least, budget);
  return best;
}

void SearchThoroughly(std::span<const LengthCount> histogram, const RowLimits& limits,
                      uint32_t least, WorkBudget& budget, Patterns& best) {
  const uint64_t for_exchange = budget.Withhold(budget.left() / 16);
  std::optional<RoundedProgram> program = SolveLinearProgram(histogram, limits, budget);
  budget.Grant(for_exchange);
  if (program) {
    least = std::max(least, program->least_rows);
    ImproveByExchange(program->patterns, limits, least, budget);
    if (CountRows(program->patterns) < CountRows(best)) best = std::move(program->patterns);
  } else {
    ImproveByExchange(best, limits, least, budget);
  }
}

// Patterns with fewer rows than `start`, if it finds any.
std::optional<Patterns> Search(std::span<const LengthCount> histogram, const RowLimits& limits,
                               const BestFitLayout& start) {
  const uint32_t least = LeastRows(histogram, limits);
  if (start.rows == least) return std::nullopt;
  const uint64_t base = BaseWork(histogram);
  WorkBudget budget(ScaleByGap(base, start.rows, least, 1));
  budget.Spend(kSetupWork * start.placements.size());
  if (budget.exhausted()) return std::nullopt;

  const uint64_t for_later =
      budget.Withhold(budget.left() - std::min(budget.left(), kMaxQuickWork));
  Patterns best = SearchQuickly(histogram, limits, start, least, budget);
  budget.Grant(for_later);
  const uint32_t rows = CountRows(best);
  if ((start.rows - rows) * kWorthwhile > start.rows) {
    budget.Grant(ScaleByGap(base, start.rows, least, kMaxEarnedFactor));
  }
  if (rows > least) SearchThoroughly(histogram, limits, least, budget, best);
  if (CountRows(best) == start.rows) return std::nullopt;
  return best;
}

}  // namespace

RowPlan Densest(std::span<const uint32_t> lengths, const RowLimits& limits) {
  const LengthOrder order = OrderByLength(lengths);
  const BestFitLayout start = LayOutBestFit(order.histogram, limits);
  const std::optional<Patterns> better = Search(order.histogram, limits, start);
  return better ? Deal(order, *better) : Deal(order, start);
}

}  // namespace tokenfeed
