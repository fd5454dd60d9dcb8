// Plans must be the same on every machine, so this file and the knapsack use only IEEE 754's basic
// operations on doubles, in the order written. The build forbids fusing them.

#include "core/packing/densest/linear_program.h"

#include <algorithm>
#include <cfloat>
#include <limits>
#include <vector>

#include "core/base/pacing.h"
#include "core/packing/densest/knapsack.h"

namespace tokenfeed {
namespace {

static_assert(std::numeric_limits<double>::is_iec559 && FLT_EVAL_METHOD == 0);

// These keep the inverse to 32 MB, and the knapsack's table to 8.
constexpr size_t kMaxLengths = 2048;
constexpr uint64_t kMaxTableSize = uint64_t{1} << 20;

// Anything smaller is taken for a rounding error.
constexpr double kNoise = 1e-11;
// Dividing by less would magnify those errors.
constexpr double kLeastPivot = 1e-6;
// Solving stops within this many rows of the optimum, since rounding to whole rows loses more.
constexpr double kCloseEnough = 0.25;

bool IsNoise(double value) { return -kNoise < value && value < kNoise; }

// The revised simplex method. The basis has as many patterns as there are lengths, and uses each
// sequence exactly once.
class Simplex {
 public:
  // Starts with rows of one length each.
  Simplex(std::span<const LengthCount> histogram, const RowLimits& limits)
      : histogram_(histogram), size_(histogram.size()), basis_(size_) {
    PacedResize(inverse_, size_ * size_);
    for (size_t i = 0; i < size_; ++i) {
      const auto [length, count] = histogram[i];
      const auto fitting =
          static_cast<uint32_t>(limits.Pitch(limits.capacity) / limits.Pitch(length));
      const uint32_t per_row = std::min(fitting, limits.max_sequences);
      basis_[i].Add(length, per_row);
      prices_.push_back(inverse_[i * size_ + i] = 1.0 / per_row);
      amounts_.push_back(prices_[i] * count);
    }
  }

  // The share of a row that a sequence of each length costs at present.
  std::span<const double> prices() const { return prices_; }

  double Rows() const {
    double rows = 0;
    for (const double amount : amounts_) rows += amount;
    return rows;
  }

  // Brings in a row whose prices sum to `worth`, above 1. False if no pattern can safely leave.
  bool Pivot(std::span<const uint32_t> row, double worth, WorkBudget& budget) {
    direction_.assign(size_, 0);
    for (const uint32_t index : row) AddMultiple(1, &inverse_[index * size_], direction_.data());
    const size_t leaving = Leaving();
    if (leaving == size_) return false;

    const double pivot = direction_[leaving];
    size_t updates = row.size() + Eliminate(amounts_.data(), leaving, pivot);
    for (size_t i = 0; i < size_; ++i) {
      Checkpoint();
      double* const column = &inverse_[i * size_];
      updates += Eliminate(column, leaving, pivot);
      prices_[i] -= (worth - 1) * column[leaving];
    }
    budget.Spend(size_ * (updates / 4 + 8));
    basis_[leaving].contents.clear();
    for (const uint32_t index : row) basis_[leaving].Add(histogram_[index].length);
    return true;
  }

  // Rounding errors can cost rows here, but never a sequence.
  Patterns Round(const RowLimits& limits) && {
    std::vector<LengthCount> left(histogram_.begin(), histogram_.end());
    const auto left_of = [&](uint32_t length) -> uint32_t& {
      return left[IndexOfLength(left, length)].count;
    };
    for (size_t i = 0; i < size_; ++i) {
      RowPattern& pattern = basis_[i];
      const double amount = amounts_[i] + kLeastPivot;
      pattern.rows = amount >= 1 ? static_cast<uint32_t>(std::min<double>(UINT32_MAX, amount)) : 0;
      for (const auto [length, count] : pattern.contents) {
        pattern.rows = std::min(pattern.rows, left_of(length) / count);
      }
      for (const auto [length, count] : pattern.contents) left_of(length) -= pattern.rows * count;
    }
    std::erase_if(basis_, [](const RowPattern& pattern) { return pattern.rows == 0; });
    std::erase_if(left, [](LengthCount group) { return group.count == 0; });
    AppendPatterns(LayOutBestFit(left, limits), basis_);
    return std::move(basis_);
  }

 private:
  void AddMultiple(double factor, const double* from, double* to) const {
    for (size_t i = 0; i < size_; ++i) to[i] += factor * from[i];
  }

  // The pattern that runs out first. The added noise favours a large pivot among those used up.
  size_t Leaving() const {
    size_t leaving = size_;
    double least = DBL_MAX;
    for (size_t i = 0; i < size_; ++i) {
      if (direction_[i] < kLeastPivot) continue;
      const double ratio = (std::max(amounts_[i], 0.0) + kNoise) / direction_[i];
      if (ratio < least) {
        least = ratio;
        leaving = i;
      }
    }
    return leaving;
  }

  // Expresses a vector in the new basis. Returns how many vectors that changed: 0 or 1.
  size_t Eliminate(double* values, size_t leaving, double pivot) const {
    if (IsNoise(values[leaving])) {
      values[leaving] = 0;
      return 0;
    }
    const double entering = values[leaving] / pivot;
    AddMultiple(-entering, direction_.data(), values);
    values[leaving] = entering;
    return 1;
  }

  std::span<const LengthCount> histogram_;
  size_t size_;
  Patterns basis_;
  std::vector<double> inverse_;  // For each length, the amounts that make up one such sequence.
  std::vector<double> amounts_;  // The rows of each pattern.
  std::vector<double> prices_;
  std::vector<double> direction_;  // The amounts that make up the entering row.
};

bool IsAffordable(std::span<const LengthCount> histogram, const RowLimits& limits,
                  const WorkBudget& budget) {
  const uint64_t lengths = histogram.size();
  const uint64_t table = Knapsack::TableSize(histogram, limits);
  if (lengths > kMaxLengths || table > kMaxTableSize) return false;
  // It takes several pivots for each length, and each touches a part of the inverse and the table.
  return lengths * (lengths + 16) * (lengths + table) <= budget.left();
}

}  // namespace

std::optional<RoundedProgram> SolveLinearProgram(std::span<const LengthCount> histogram,
                                                 const RowLimits& limits, WorkBudget& budget) {
  if (!IsAffordable(histogram, limits, budget)) return std::nullopt;
  Simplex simplex(histogram, limits);
  Knapsack knapsack(histogram, limits);
  double least = 0;
  while (!budget.exhausted()) {
    const std::vector<uint32_t> row = knapsack.BestRow(simplex.prices(), budget);
    double worth = 0;
    for (const uint32_t index : row) worth += simplex.prices()[index];
    // Farley's bound: scaled down by `worth`, the prices let no row cost more than 1.
    const double rows = simplex.Rows();
    least = std::max(least, rows / std::max(1.0, worth));
    if (rows - least < kCloseEnough || !simplex.Pivot(row, worth, budget)) break;
  }
  const double rounded_up = std::min<double>(UINT32_MAX, least + 0.999);
  return RoundedProgram{std::move(simplex).Round(limits), static_cast<uint32_t>(rounded_up)};
}

}  // namespace tokenfeed
