#include "core/packing/densest/even_fill.h"

#include <algorithm>
#include <utility>

#include "core/packing/densest/pool.h"

namespace tokenfeed {
namespace {

RowPattern TakeRow(LengthPool& pool, const RowLimits& limits, uint64_t share) {
  RowPattern pattern = {.rows = 1};
  OpenRow row(limits);
  for (uint64_t held = 1; !pool.empty() && pool.Shortest().length <= row.room(); ++held) {
    const uint32_t shortest = pool.Shortest().length;
    const uint64_t pitch = limits.Pitch(shortest);
    // A row begins with the longest of all, which could otherwise be left to the end.
    const uint64_t places = held == 1 || held >= share ? 0 : share - held;
    const uint64_t reserved = std::min(places, (row.room() - shortest) / pitch) * pitch;
    const uint32_t length = pool.LongestUpTo(static_cast<uint32_t>(row.room() - reserved)).length;
    pool.Remove(length, 1);
    pattern.Add(length);
    row.Add(length);
  }
  return pattern;
}

// Adds as many rows to `pattern` as the pool can fill.
void Repeat(RowPattern& pattern, LengthPool& pool) {
  uint32_t more = UINT32_MAX;
  for (const auto [length, count] : pattern.contents) {
    const LengthCount left = pool.LongestUpTo(length);
    more = std::min(more, left.length == length ? left.count / count : 0);
    if (more == 0) return;
  }
  for (const auto [length, count] : pattern.contents) pool.Remove(length, more * count);
  pattern.rows += more;
}

}  // namespace

Patterns FillEvenly(std::span<const LengthCount> histogram, const RowLimits& limits, uint32_t rows,
                    WorkBudget& budget) {
  LengthPool pool(budget);
  uint64_t sequences = 0;
  for (const auto [length, count] : histogram) {
    pool.Add(length, count);
    sequences += count;
  }
  Patterns patterns;
  while (!pool.empty() && !budget.exhausted()) {
    Repeat(patterns.emplace_back(TakeRow(pool, limits, (sequences + rows - 1) / rows)), pool);
  }
  pool.PackInto(patterns, limits);
  return patterns;
}

}  // namespace tokenfeed
