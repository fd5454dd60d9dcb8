#include "core/tokenizer/short_word_cache.h"

#include <algorithm>
#include <bit>

namespace tokenfeed {
namespace {

// What an entry's `high` is when it holds no word. No word has such a size.
constexpr uint64_t kUnused = 0;
constexpr uint64_t kBusy = uint64_t{0x80} << 56;     // One thread is changing it.
constexpr uint64_t kRetired = uint64_t{0x81} << 56;  // Plus the epoch in which that happened.

}  // namespace

ShortWordCache::ShortWordCache(size_t bytes)
    : memory_(std::bit_floor(std::max(bytes, 2 * sizeof(Bucket)))) {
  const std::span<Bucket> buckets = memory_.As<Bucket>();
  index_.buckets_ = buckets.data();
  index_.shift_ = 64 - std::countr_zero(buckets.size());
}

void ShortWordCache::AdvanceTo(uint64_t epoch) {
  uint64_t current = epoch_.load();
  while (current < epoch && !epoch_.compare_exchange_weak(current, epoch)) continue;
}

bool ShortWordCache::Insert(Key key, std::span<const Piece> pieces) { return Put(key, pieces, 0); }

void ShortWordCache::Promote(Key key, std::span<const Piece> pieces) {
  if (Put(key, pieces, epoch())) return;
  Bucket& bucket = index_.BucketOf(key);
  std::array<uint64_t, 2> highs = {bucket[0].high.load(), bucket[1].high.load()};
  if (std::ranges::max(highs) >= kBusy) return;

  // Words of one token are the common ones, so such a word is never evicted from the first entry.
  // Otherwise the two entries take turns.
  const auto first_lane = static_cast<uint32_t>(bucket[0].lanes[0].load(std::memory_order_relaxed));
  const size_t victim = first_lane >> kCountShift == 1 ? 1 : epoch() % 2;
  // The epoch is read only once the word is hidden, so no reader that saw it began in a later one.
  if (bucket[victim].high.compare_exchange_strong(highs[victim], kBusy)) {
    bucket[victim].high.store(kRetired + epoch(), std::memory_order_release);
  }
}

// Writes the word to an entry that is unused, or was retired before the epoch `reusable_before`.
bool ShortWordCache::Put(Key key, std::span<const Piece> pieces, uint64_t reusable_before) {
  constexpr auto kRelaxed = std::memory_order_relaxed;
  for (Entry& entry : index_.BucketOf(key)) {
    uint64_t high = entry.high.load();
    const bool is_free = high == kUnused || (high >= kRetired && high < kRetired + reusable_before);
    if (is_free && entry.high.compare_exchange_strong(high, kBusy)) {
      std::array<uint64_t, 2> lanes = {pieces.size() << kCountShift, 0};
      for (size_t i = 0; i < pieces.size(); ++i) {
        const auto [id, span] = pieces[i];
        const uint64_t lane = id | span.start << kStartShift | span.end << kEndShift;
        lanes[i / 2] |= lane << 32 * (i % 2);
      }
      // A reader that sees any of these stores then sees the later epoch too.
      std::atomic_thread_fence(std::memory_order_release);
      entry.low.store(key.low, kRelaxed);
      entry.lanes[0].store(lanes[0], kRelaxed);
      entry.lanes[1].store(lanes[1], kRelaxed);
      entry.high.store(key.high, std::memory_order_release);
      return true;
    }
    // Find picks an entry by `low` alone, and would never look past this one.
    if (entry.low.load(kRelaxed) == key.low) return high == key.high;
  }
  return false;
}

}  // namespace tokenfeed
