#include "core/packing/densest/knapsack.h"

#include <algorithm>

namespace tokenfeed {
namespace {

// The step of the dynamic program: raises each to[i] to the worth of from[i] plus one more sequence
// at `price`, if that is higher. The two ranges may overlap.
void Relax(const double* from, double price, size_t count, double* to) {
  for (size_t i = 0; i < count; ++i) to[i] = std::max(from[i] + price, to[i]);
}

}  // namespace

Knapsack::Knapsack(std::span<const LengthCount> histogram, const RowLimits& limits)
    : width_(limits.Pitch(limits.capacity) + 1), max_sequences_(limits.max_sequences) {
  for (const LengthCount& group : histogram) pitches_.push_back(limits.Pitch(group.length));
}

uint64_t Knapsack::TableSize(std::span<const LengthCount> histogram, const RowLimits& limits) {
  const bool layered = limits.LimitsNumber(histogram.front().length);
  return limits.Pitch(limits.capacity) * (layered ? limits.max_sequences : 1);
}

std::vector<uint32_t> Knapsack::BestRow(std::span<const double> prices, WorkBudget& budget) {
  std::vector<uint32_t> row = BestOfAnyNumber(prices, budget);
  return row.size() <= max_sequences_ ? row : BestOfLimitedNumber(prices, budget);
}

std::vector<uint32_t> Knapsack::BestOfAnyNumber(std::span<const double> prices,
                                                WorkBudget& budget) {
  worth_.assign(width_, 0);
  useful_.clear();
  for (uint32_t i = 0; i < pitches_.size(); ++i) {
    if (prices[i] <= worth_[pitches_[i]]) continue;
    useful_.push_back(i);
    Relax(worth_.data(), prices[i], width_ - pitches_[i], &worth_[pitches_[i]]);
    budget.Spend((width_ - pitches_[i]) / 3);
  }
  budget.Spend(width_ + pitches_.size());
  return Trace(prices, width_, 0, budget);
}

std::vector<uint32_t> Knapsack::BestOfLimitedNumber(std::span<const double> prices,
                                                    WorkBudget& budget) {
  useful_.clear();
  for (uint32_t i = 0; i < pitches_.size(); ++i) {
    if (prices[i] > (useful_.empty() ? 0 : prices[useful_.back()])) useful_.push_back(i);
  }
  // Layer n is for rows of up to n sequences. Tracing needs none for a whole row.
  worth_.assign(width_ * max_sequences_, 0);
  for (size_t layer = 1; layer < max_sequences_; ++layer) {
    double* const to = &worth_[layer * width_];
    for (const uint32_t i : useful_) {
      Relax(to - width_, prices[i], width_ - pitches_[i], to + pitches_[i]);
      budget.Spend((width_ - pitches_[i]) / 3);
    }
  }
  return Trace(prices, max_sequences_, width_, budget);
}

std::vector<uint32_t> Knapsack::Trace(std::span<const double> prices, size_t layer,
                                      size_t layer_size, WorkBudget& budget) const {
  std::vector<uint32_t> row;
  size_t room = width_ - 1;
  while (layer > 0 && !useful_.empty() && pitches_[useful_.front()] <= room) {
    const double* const rest = &worth_[--layer * layer_size];
    const auto worth_with = [&](uint32_t i) { return prices[i] + rest[room - pitches_[i]]; };
    uint32_t best = useful_.front();
    for (const uint32_t i : useful_) {
      if (pitches_[i] > room) break;
      if (worth_with(i) >= worth_with(best)) best = i;
    }
    budget.Spend(useful_.size());
    row.push_back(best);
    room -= pitches_[best];
  }
  return row;
}

}  // namespace tokenfeed
