#include "core/tokenizer/models/merge_table.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tokenfeed {

MergeTable::MergeTable(std::span<const model_spec::Merge> merges)
    : buckets_(merges.size() / 3 + 1),
      memory_((merges.size() * 5 / 4 + 16) * sizeof(Slot)),
      slots_(memory_.As<Slot>()),
      low_pairs_(kLowIds * kLowIds, {kNoRank, 0}) {
  while (!TryFill(merges)) seed_ = HashOf(seed_ + 1);
  for (const auto [left, right, result, rank] : merges) {
    if (AreLow(left, right)) low_pairs_[left * kLowIds + right] = {rank, result};
  }
}

bool MergeTable::TryFill(std::span<const model_spec::Merge> merges) {
  const auto hash_of = [&](uint32_t i) { return HashOf(KeyOf(merges[i].left, merges[i].right)); };

  // Each bucket's merges form a list, later ones first.
  constexpr uint32_t kEnd = ~uint32_t{0};
  std::vector<uint32_t> heads(buckets_.size(), kEnd);
  std::vector<uint32_t> sizes(buckets_.size());
  std::vector<uint32_t> next(merges.size());
  for (uint32_t i = 0; i < merges.size(); ++i) {
    const size_t bucket = BucketOf(hash_of(i));
    next[i] = std::exchange(heads[bucket], i);
    ++sizes[bucket];
  }
  std::vector<uint32_t> order(buckets_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t bucket) { return sizes[bucket]; });

  struct Member {
    uint64_t hash;
    Slot slot;
  };
  std::vector<Member> members;
  std::vector<bool> taken(slots_.size());
  // Takes a slot for every member, or for none.
  const auto try_take = [&](uint32_t displacement) {
    for (size_t i = 0; i < members.size(); ++i) {
      if (taken[SlotOf(members[i].hash, displacement)]) {
        while (i-- > 0) taken[SlotOf(members[i].hash, displacement)] = false;
        return false;
      }
      taken[SlotOf(members[i].hash, displacement)] = true;
    }
    return true;
  };

  std::ranges::fill(slots_, Slot{});
  for (const uint32_t index : order) {
    members.clear();
    for (uint32_t i = heads[index]; i != kEnd; i = next[i]) {
      const uint64_t key = KeyOf(merges[i].left, merges[i].right);
      const auto same_pair = [&](const Member& other) {
        return other.slot.key_and_id >> kIdBits == key;
      };
      if (std::ranges::any_of(members, same_pair)) continue;
      members.push_back({HashOf(key), {key << kIdBits | merges[i].result, merges[i].rank}});
    }
    Bucket& bucket = buckets_[index] = {};
    while (!try_take(bucket.displacement)) {
      if (++bucket.displacement == 0) return false;
    }
    for (const Member& member : members) {
      bucket.filter |= FilterOf(member.hash);
      slots_[SlotOf(member.hash, bucket.displacement)] = member.slot;
    }
  }
  return true;
}

}  // namespace tokenfeed
