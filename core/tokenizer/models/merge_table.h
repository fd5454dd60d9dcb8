#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/pages.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// What two neighbouring tokens merge into. Whether they do is unpredictable, so a look-up has no
// branch: this is a perfect hash table, by hash and displacement. Immutable and thread-safe.
class MergeTable {
  struct Slot;

 public:
  static constexpr uint32_t kNoRank = ~uint32_t{0};

  struct Result {
    uint32_t rank;  // kNoRank if the two do not merge.
    TokenId id;
  };

  explicit MergeTable(std::span<const model_spec::Merge> merges);

  // The state of a look-up in three steps: Start, Advance and Read. The first two each prefetch
  // what the next reads, so a caller that interleaves many look-ups overlaps their cache misses.
  class Probe {
   public:
    Result Read() const {
      const uint32_t differs = slot_->key_and_id >> kIdBits == key_ ? 0 : kNoRank;
      return {slot_->rank | differs, static_cast<TokenId>(slot_->key_and_id & kIdLimit)};
    }

   private:
    friend class MergeTable;
    uint64_t key_;
    union {
      uint64_t hash_;     // Until Advance.
      const Slot* slot_;  // From then on.
    };
  };

  void Start(TokenId left, TokenId right, Probe& probe) const {
    probe.key_ = KeyOf(left, right);
    probe.hash_ = HashOf(probe.key_);
    __builtin_prefetch(&buckets_[BucketOf(probe.hash_)]);
  }

  void Advance(Probe& probe) const {
    const uint64_t hash = probe.hash_;
    const Bucket bucket = buckets_[BucketOf(hash)];
    // Pairs that the filter rules out all read slot 0, which so stays in the cache.
    const size_t may_merge = -static_cast<size_t>((FilterOf(hash) & ~bucket.filter) == 0);
    probe.slot_ = &slots_[SlotOf(hash, bucket.displacement) & may_merge];
    __builtin_prefetch(probe.slot_);
  }

  Result Find(TokenId left, TokenId right) const {
    Probe probe;
    Start(left, right, probe);
    Advance(probe);
    return probe.Read();
  }

  // If AreLow holds for two ids, FindLow looks them up with a single read. That serves the tokens
  // of single bytes, which tend to have the lowest ids in a byte-level vocabulary.
  static bool AreLow(TokenId left, TokenId right) { return (left | right) < kLowIds; }
  Result FindLow(TokenId left, TokenId right) const { return low_pairs_[left * kLowIds + right]; }

  // Calls `visit` with each merge, in no order.
  template <typename Visitor>
  void ForEach(Visitor visit) const {
    for (const Slot& slot : slots_) {
      if (slot.rank == kNoRank) continue;
      const auto id = [&](int index) -> TokenId {
        return slot.key_and_id >> index * kIdBits & kIdLimit;
      };
      visit(model_spec::Merge{id(2), id(1), id(0), slot.rank});
    }
  }

 private:
  static constexpr int kIdBits = 21;
  static constexpr size_t kLowIds = 256;

  struct Bucket {
    uint16_t displacement = 0;
    uint16_t filter = 0;  // A Bloom filter of the bucket's keys.
  };
  struct [[gnu::packed]] Slot {
    uint64_t key_and_id = ~uint64_t{0};
    uint32_t rank = kNoRank;
  };

  static uint64_t KeyOf(TokenId left, TokenId right) { return uint64_t{left} << kIdBits | right; }
  uint64_t HashOf(uint64_t key) const {
    const __uint128_t product = __uint128_t{key ^ seed_} * 0x9E3779B97F4A7C15;
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  }
  static uint32_t FilterOf(uint64_t hash) { return 1U << (hash & 15) | 1U << (hash >> 4 & 15); }
  size_t BucketOf(uint64_t hash) const { return (hash >> 32) * buckets_.size() >> 32; }
  size_t SlotOf(uint64_t hash, uint64_t displacement) const {
    return ((hash ^ displacement) * 0xD6E8FEB86659FD93 >> 32) * slots_.size() >> 32;
  }

  bool TryFill(std::span<const model_spec::Merge> merges);

  uint64_t seed_ = 0;
  std::vector<Bucket> buckets_;
  Pages memory_;
  std::span<Slot> slots_;
  std::vector<Result> low_pairs_;
};

}  // namespace tokenfeed
