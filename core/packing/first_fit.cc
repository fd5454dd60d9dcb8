#include "core/packing/first_fit.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/base/pacing.h"

namespace tokenfeed {
namespace {

// The room of endlessly many rows, all empty at first. Node i of the tree holds the greater of
// nodes 2i and 2i + 1, and the rows are its leaves.
class RoomTree {
 public:
  explicit RoomTree(uint32_t capacity) : capacity_(capacity), nodes_(2, capacity) {}

  // The first row with room for `length`, which is at most the capacity.
  size_t FirstWith(uint32_t length) {
    if (nodes_[1] < length) Grow();
    size_t node = 1;
    while (node < leaves()) node = 2 * node + (nodes_[2 * node] < length ? 1 : 0);
    return node - leaves();
  }

  uint32_t room(size_t row) const { return nodes_[leaves() + row]; }

  void Set(size_t row, uint32_t room) {
    for (size_t node = leaves() + row; node > 0 && nodes_[node] != room; node /= 2) {
      nodes_[node] = room;
      room = std::max(room, nodes_[node ^ 1]);
    }
  }

 private:
  size_t leaves() const { return nodes_.size() / 2; }

  // Makes the tree the left half of a new one.
  void Grow() {
    std::vector<uint32_t> grown;
    PacedResize(grown, 2 * nodes_.size(), capacity_);
    for (size_t level = 1; level < nodes_.size(); level *= 2) {
      PacedCopy({&nodes_[level], level}, &grown[2 * level]);
    }
    nodes_ = std::move(grown);
  }

  uint32_t capacity_;
  std::vector<uint32_t> nodes_;
};

}  // namespace

RowPlan FirstFit(std::span<const uint32_t> lengths, std::span<const uint32_t> order,
                 const RowLimits& limits) {
  // `entries` first holds the lengths in `order`, gathered in a loop of their own so that the cache
  // misses of a shuffled order overlap. Each length is then overwritten with its sequence's row.
  Buffer<uint32_t> entries;
  entries.resize(order.size());
  uint32_t* next = entries.data();
  PacedForEach(order, [&](uint32_t index) { *next++ = lengths[index]; });

  RoomTree tree(limits.capacity);
  Buffer<uint32_t> counts;
  PacedForEach<4096>(entries, [&](uint32_t& entry) {
    const size_t row = tree.FirstWith(entry);
    if (row == counts.size()) counts.push_back(0);
    tree.Set(row, limits.RoomAfter(tree.room(row), entry, ++counts[row]));
    entry = row;
  });

  // Each row's entry moves from its start to its end as the row is filled.
  RowPlan plan{.row_ends = std::move(counts)};
  uint32_t start = 0;
  PacedForEach(plan.row_ends, [&](uint32_t& end) { start += std::exchange(end, start); });
  plan.sequences.resize(order.size());
  for (size_t i = 0; i < order.size(); ++i) {
    CheckpointNear(i);
    plan.sequences[plan.row_ends[entries[i]]++] = order[i];
  }
  return plan;
}

}  // namespace tokenfeed
