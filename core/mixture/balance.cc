#include "core/mixture/balance.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <tuple>
#include <utility>
#include <vector>

#include "core/base/pacing.h"
#include "core/collation/extent.h"
#include "core/packing/ordering.h"

namespace tokenfeed {
namespace {

class Dealer {
 public:
  Dealer(std::span<const uint64_t> costs, uint32_t hand) : costs_(costs), hand_(hand) {
    order_.resize(costs.size());
    PacedAppend(loads_, DivideRoundingUp(costs.size(), hand), 0);
  }

  Buffer<uint32_t> Deal() && {
    // Every rank does this for every step, so the search has a budget of swaps that it may look at.
    constexpr uint64_t kBudget = uint64_t{1} << 18;
    DealCostliestFirst();
    for (uint64_t spent = 0;
         (spent += uint64_t{hand_} * order_.size()) <= kBudget && RelieveSlowest();)
      Checkpoint();
    for (size_t rank = 0; rank < loads_.size(); ++rank) PacedSort(HandOf(rank));
    return std::move(order_);
  }

 private:
  std::span<uint32_t> HandOf(size_t rank) {
    return std::span(order_).subspan(rank * hand_,
                                     std::min<size_t>(hand_, order_.size() - rank * hand_));
  }

  // Each row goes to the rank that has the least so far, of those with room.
  void DealCostliestFirst() {
    Buffer<uint32_t> rows = InputOrder(costs_.size());
    PacedSort(rows, [&](uint32_t row) { return std::pair(~costs_[row], row); });
    using Seat =
        std::tuple<uint64_t, uint32_t, uint32_t>;  // The load, the rank, and its rows so far.
    std::priority_queue<Seat, std::vector<Seat>, std::greater<>> seats;
    for (uint32_t rank = 0; rank < loads_.size(); ++rank) {
      CheckpointNear(rank);
      seats.emplace(0, rank, 0);
    }
    PacedForEach<1024>(rows, [&](uint32_t row) {
      const auto [load, rank, held] = seats.top();
      seats.pop();
      HandOf(rank)[held] = row;
      loads_[rank] = load + costs_[row];
      if (held + 1 < HandOf(rank).size()) seats.emplace(loads_[rank], rank, held + 1);
    });
  }

  // Makes the swap that helps the slowest rank most, and returns whether there is one.
  bool RelieveSlowest() {
    const size_t slowest = std::ranges::max_element(loads_) - loads_.begin();
    uint64_t best = loads_[slowest];
    uint32_t* given = nullptr;
    size_t taken = 0;
    for (uint32_t& own : HandOf(slowest)) {
      for (size_t rank = 0; rank < loads_.size(); ++rank) {
        for (const uint32_t& other : HandOf(rank)) {
          if (costs_[other] >= costs_[own]) continue;
          const uint64_t moved = costs_[own] - costs_[other];
          const uint64_t worse = std::max(loads_[slowest] - moved, loads_[rank] + moved);
          if (worse >= best) continue;
          best = worse;
          given = &own;
          taken = &other - order_.data();
        }
      }
    }
    if (given == nullptr) return false;
    const uint64_t moved = costs_[*given] - costs_[order_[taken]];
    loads_[slowest] -= moved;
    loads_[taken / hand_] += moved;
    std::swap(*given, order_[taken]);
    return true;
  }

  std::span<const uint64_t> costs_;
  uint32_t hand_;
  Buffer<uint32_t> order_;
  Buffer<uint64_t> loads_;  // For each rank.
};

}  // namespace

Buffer<uint32_t> Balance(std::span<const uint64_t> costs, uint32_t hand) {
  return Dealer(costs, hand).Deal();
}

}  // namespace tokenfeed
