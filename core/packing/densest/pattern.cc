#include "core/packing/densest/pattern.h"

#include <algorithm>
#include <functional>

#include "core/base/pacing.h"

namespace tokenfeed {

void RowPattern::Add(uint32_t length, uint32_t count) {
  auto* const at = std::ranges::lower_bound(contents, length, std::greater(), &LengthCount::length);
  if (at != contents.end() && at->length == length) {
    at->count += count;
  } else {
    contents.insert(at, {length, count});
  }
}

void RowPattern::Remove(uint32_t length) {
  auto* const at = std::ranges::lower_bound(contents, length, std::greater(), &LengthCount::length);
  if (--at->count == 0) contents.erase(at);
}

uint32_t RowPattern::Sequences() const {
  uint32_t sequences = 0;
  for (const LengthCount& group : contents) sequences += group.count;
  return sequences;
}

uint32_t RowPattern::Slack(const RowLimits& limits) const {
  uint64_t slack = limits.Pitch(limits.capacity);
  for (const auto [length, count] : contents) slack -= limits.Pitch(length) * count;
  return static_cast<uint32_t>(slack);
}

uint32_t CountRows(const Patterns& patterns) {
  uint32_t rows = 0;
  for (const RowPattern& pattern : patterns) rows += pattern.rows;
  return rows;
}

void AppendPatterns(const BestFitLayout& layout, Patterns& patterns) {
  // Rows differ from those before them only where a placement ends.
  std::vector<uint32_t> edges = {0};
  for (const Placement& placed : layout.placements) edges.push_back(placed.first_row + placed.rows);
  PacedSort(edges);
  edges.erase(std::ranges::unique(edges).begin(), edges.end());

  const size_t first = patterns.size();
  for (size_t i = 1; i < edges.size(); ++i) {
    CheckpointNear(i);
    PacedMakeRoom(patterns);
    patterns.push_back({.rows = edges[i] - edges[i - 1]});
  }
  for (const Placement& placed : layout.placements) {
    size_t i = std::ranges::lower_bound(edges, placed.first_row) - edges.begin();
    for (; edges[i] < placed.first_row + placed.rows; ++i) {
      Checkpoint();
      patterns[first + i].Add(placed.length, placed.per_row);
    }
  }
}

size_t IndexOfLength(std::span<const LengthCount> histogram, uint32_t length) {
  return std::ranges::lower_bound(histogram, length, {}, &LengthCount::length) - histogram.begin();
}

RowPlan Deal(const LengthOrder& order, const Patterns& patterns) {
  std::vector<const uint32_t*> next_of_length;
  const uint32_t* start = order.indices.data();
  for (const LengthCount& group : order.histogram) {
    next_of_length.push_back(start);
    start += group.count;
  }

  RowPlan plan;
  plan.sequences.Room(order.indices.size());
  plan.row_ends.Room(CountRows(patterns));
  for (const RowPattern& pattern : patterns) {
    const size_t width = pattern.Sequences();
    for (size_t row = 1; row <= pattern.rows; ++row) {
      CheckpointNear(row);
      plan.row_ends.push_back(plan.sequences.size() + row * width);
    }
    uint32_t* column = plan.sequences.Extend(pattern.rows * width);
    for (const auto [length, count] : pattern.contents) {
      const uint32_t*& next = next_of_length[IndexOfLength(order.histogram, length)];
      for (size_t row = 0; row < pattern.rows; ++row) {
        Checkpoint();
        for (uint32_t i = 0; i < count; ++i) {
          CheckpointNear(i);
          column[row * width + i] = *next++;
        }
      }
      column += count;
    }
  }
  return plan;
}

}  // namespace tokenfeed
