#pragma once

#include <algorithm>
#include <cstdint>

namespace tokenfeed {

// What happens at the last step if the batches do not divide evenly among the ranks: the ranks
// without one get a filler (kPad), no rank takes that step (kDrop), or only those with a batch do
// (kUneven).
enum class Remainder { kPad, kDrop, kUneven };

// The batches of an epoch that one rank gets.
struct Share {
  uint32_t rank = 0;  // Below world_size.
  uint32_t world_size = 1;
  uint64_t start_batch = 0;
  Remainder remainder = Remainder::kPad;

  // How many batches this rank gets, fillers included, if the epoch has `batches`.
  uint64_t Steps(uint64_t batches) const {
    const uint64_t left = batches - std::min(batches, start_batch);
    const uint64_t over = left % world_size;
    const bool one_more = (remainder == Remainder::kPad && over > 0) ||
                          (remainder == Remainder::kUneven && over > rank);
    return left / world_size + (one_more ? 1 : 0);
  }

  // The index of the batch for `step`. If that is past the epoch's end, the rank gets a filler.
  uint64_t IndexAt(uint64_t step) const { return start_batch + step * world_size + rank; }
};

}  // namespace tokenfeed
