// Rows that hold the same lengths are neighbours and fare alike, so the search works on the
// histogram and on blocks of such rows. Only a last pass deals out the sequences themselves.

#include "core/packing/best_fit.h"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"

#include "core/base/pacing.h"

namespace tokenfeed {
namespace {

// Consecutive rows with the same contents.
struct Block {
  uint32_t room = 0;
  uint32_t first_row = 0;
  uint32_t rows = 0;
  uint32_t sequences = 0;  // In each row.

  friend bool operator<(const Block& a, const Block& b) {
    return std::tie(a.room, a.first_row) < std::tie(b.room, b.first_row);
  }
};

class BlockPacker {
 public:
  BlockPacker(const RowLimits& limits, uint32_t shortest) : limits_(limits), shortest_(shortest) {}

  // Places all the sequences of one length, which is below those placed before.
  void Place(LengthCount group) {
    while (group.count > 0) {
      Checkpoint();
      const auto fullest = open_.lower_bound({.room = group.length});
      if (fullest == open_.end()) {
        const Block fresh = {.room = limits_.capacity, .first_row = rows_, .rows = group.count};
        rows_ += Fill(fresh, group);
      } else {
        Block block = *fullest;
        open_.erase(fullest);
        const uint32_t filled = Fill(block, group);
        block.first_row += filled;
        block.rows -= filled;
        if (block.rows > 0) Open(block);
      }
    }
  }

  BestFitLayout Finish() && { return {rows_, std::move(placements_)}; }

 private:
  // Takes from `group` for the first rows of `block`, and returns how many rows those are. A row
  // that took one sequence is the best fit for the next too, for as long as that fits.
  uint32_t Fill(const Block& block, LengthCount& group) {
    const uint64_t pitch = limits_.Pitch(group.length);
    const auto fitting = static_cast<uint32_t>(limits_.Pitch(block.room) / pitch);
    const uint32_t per_row =
        std::min({fitting, limits_.max_sequences - block.sequences, group.count});
    const uint32_t rows = std::min(block.rows, group.count / per_row);
    placements_.push_back({block.first_row, rows, block.sequences, per_row, group.length});
    group.count -= rows * per_row;

    const uint32_t sequences = block.sequences + per_row;
    const uint32_t room = limits_.RoomAfter(block.room, per_row * pitch - limits_.gap, sequences);
    if (room >= shortest_) Open({room, block.first_row, rows, sequences});
    return rows;
  }

  // Abseil's B-tree loses its nodes if it is refused memory while it splits one, so it is not
  // charged. It is no larger than the placements, which are.
  void Open(const Block& block) {
    const WorkContext::Scope outside(nullptr);
    open_.insert(block);
  }

  RowLimits limits_;
  uint32_t shortest_;
  absl::btree_set<Block> open_;
  std::vector<Placement> placements_;
  uint32_t rows_ = 0;
};

// Hands out the indices of a LengthOrder, longest first, and equal lengths in input order.
class Dealer {
 public:
  explicit Dealer(const LengthOrder& order)
      : group_(order.histogram.rbegin()), group_start_(order.indices.end()) {}

  // The next `count`, which are all of one length.
  const uint32_t* Take(uint32_t count) {
    if (next_ == group_end_) {
      group_end_ = group_start_;
      next_ = group_start_ -= (group_++)->count;
    }
    return std::exchange(next_, next_ + count);
  }

 private:
  std::vector<LengthCount>::const_reverse_iterator group_;
  const uint32_t* group_start_;
  const uint32_t* group_end_ = nullptr;
  const uint32_t* next_ = nullptr;
};

}  // namespace

BestFitLayout LayOutBestFit(std::span<const LengthCount> histogram, const RowLimits& limits) {
  if (histogram.empty()) return {};
  BlockPacker packer(limits, histogram.front().length);
  for (const LengthCount group : std::views::reverse(histogram)) packer.Place(group);
  return std::move(packer).Finish();
}

RowPlan Deal(const LengthOrder& order, const BestFitLayout& layout) {
  RowPlan plan;
  plan.row_ends.resize(layout.rows);
  for (const Placement& placed : layout.placements) {
    Checkpoint();
    PacedFill(&plan.row_ends[placed.first_row], placed.rows, placed.slot + placed.per_row);
  }
  uint32_t total = 0;
  PacedForEach(plan.row_ends, [&](uint32_t& end) { end = total += end; });

  plan.sequences.resize(order.indices.size());
  Dealer dealer(order);
  for (const Placement& placed : layout.placements) {
    const uint32_t* next = dealer.Take(placed.rows * placed.per_row);
    for (uint32_t row = placed.first_row; row < placed.first_row + placed.rows; ++row) {
      uint32_t* out = &plan.sequences[plan.RowStart(row) + placed.slot];
      Checkpoint();
      for (uint32_t i = 0; i < placed.per_row; ++i) {
        CheckpointNear(i);
        out[i] = *next++;
      }
    }
  }
  return plan;
}

RowPlan BestFit(std::span<const uint32_t> lengths, const RowLimits& limits) {
  const LengthOrder order = OrderByLength(lengths);
  return Deal(order, LayOutBestFit(order.histogram, limits));
}

}  // namespace tokenfeed
