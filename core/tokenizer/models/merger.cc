#include "core/tokenizer/models/merger.h"

#include <algorithm>
#include <bit>

namespace tokenfeed {
namespace {

// The least of some values that change: a binary tree in which each node holds the lesser of its
// children. Unlike a heap it never holds stale values, and takes no unpredictable branch.
class Tournament {
 public:
  static constexpr uint64_t kOut = ~uint64_t{0};

  template <typename Initial>
  Tournament(size_t count, Buffer<uint64_t>& memory, Initial initial)
      : leaves_(std::bit_ceil(count)) {
    memory.resize(2 * leaves_);
    nodes_ = memory.data();
    for (size_t i = 0; i < count; ++i) nodes_[leaves_ + i] = initial(i);
    std::fill(nodes_ + leaves_ + count, nodes_ + 2 * leaves_, kOut);
    for (size_t i = leaves_; --i > 0;) nodes_[i] = std::min(nodes_[2 * i], nodes_[2 * i + 1]);
  }

  uint64_t least() const { return nodes_[1]; }

  void Set(size_t index, uint64_t value) {
    for (size_t node = leaves_ + index; node > 1; node /= 2) {
      nodes_[node] = value;
      value = std::min(value, nodes_[node ^ 1]);
    }
    nodes_[1] = value;
  }

 private:
  size_t leaves_;
  uint64_t* nodes_;
};

}  // namespace

size_t MergePieces(const MergeTable& table, std::span<Piece> pieces, ModelScratch& scratch) {
  const uint32_t count = pieces.size();
  if (count < 2) return count;
  scratch.links.resize(count + 1);
  ModelScratch::Link* links = scratch.links.data();
  for (uint32_t i = 0; i < count; ++i) links[i] = {i - 1, i + 1, 0};

  // The rank of merging a piece with the next, and then its position.
  const auto priority = [&](uint32_t left) {
    if (links[left].next == count) return Tournament::kOut;
    const MergeTable::Result merge = table.Find(pieces[left].id, pieces[links[left].next].id);
    links[left].merged = merge.id;
    return uint64_t{merge.rank} << 32 | left;
  };
  Tournament pending(count, scratch.ranks, priority);
  while (pending.least() >> 32 != MergeTable::kNoRank) {
    const auto left = static_cast<uint32_t>(pending.least());
    const uint32_t right = links[left].next;
    pieces[left].id = links[left].merged;
    pieces[left].span.end = pieces[right].span.end;
    links[left].next = links[right].next;
    links[links[right].next].previous = left;
    pending.Set(right, Tournament::kOut);
    pending.Set(left, priority(left));
    if (left > 0) pending.Set(links[left].previous, priority(links[left].previous));
  }

  size_t kept = 0;
  for (uint32_t i = 0; i < count; i = links[i].next) pieces[kept++] = pieces[i];
  return kept;
}

}  // namespace tokenfeed
