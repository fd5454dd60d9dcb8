#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "core/base/pages.h"
#include "core/tokenizer/models/piece.h"

namespace tokenfeed {

// The tokens of words of up to 15 bytes and 4 tokens. A word is its own key, so a look-up reads one
// cache line. Thread-safe: no call waits, allocates or passes a checkpoint, and readers write
// nothing, so any number of cores can keep the same lines.
//
// An entry must not change while a reader is copying it. So a word is evicted in two steps: its
// entry is retired, which hides it, and is written again only in a later epoch. A reader thus has
// whole entries if the epoch is the same after its look-ups as before them:
//
//   uint64_t epoch;
//   do {
//     epoch = cache.epoch();
//     ... any number of calls to Find ...
//   } while (!cache.IsStillIn(epoch));
class ShortWordCache {
  struct Entry;

 public:
  static constexpr size_t kMaxBytes = 15;
  static constexpr size_t kMaxTokens = 4;

  // A word's bytes, padded with zeros, and then its size.
  struct Key {
    uint64_t low;
    uint64_t high;
  };

  // One lane for each token, to be unpacked together: its id, start and end. The first lane holds
  // the number of tokens too.
  using Lanes = uint32_t __attribute__((vector_size(16)));
  static constexpr int kStartShift = 21;
  static constexpr int kEndShift = 25;
  static constexpr int kCountShift = 29;

  // The two entries that a word may have, which share a cache line.
  using Bucket = std::array<Entry, 2>;

  // Takes at most `bytes`, or two buckets if that is more.
  explicit ShortWordCache(size_t bytes);

  static bool Takes(std::string_view word, std::span<const Piece> pieces) {
    return word.size() <= kMaxBytes && pieces.size() <= kMaxTokens;
  }

  // The key of every word that is too long, which is never found.
  static constexpr Key kAbsentKey = {0, (kMaxBytes + 1) << 56};

  static Key KeyOf(std::string_view word) {
    std::array<char, sizeof(Key)> padded{};
    word.copy(padded.data(), padded.size());
    return KeyOfPadded(padded.data(), word.size());
  }

  // The same, but faster, as it reads 16 bytes at `word` whatever its size.
  static Key KeyOfPadded(const char* word, size_t size) {
    size = size > kMaxBytes ? kMaxBytes + 1 : size;
    Key key;
    std::memcpy(&key, word, sizeof key);
    return {key.low & kMasks[size].low, (key.high & kMasks[size].high) | size << 56};
  }

  // Finds a key's bucket. It is small enough for a loop to keep in registers.
  class Index {
   public:
    Bucket& BucketOf(Key key) const {
      return buckets_[(key.low * 0x9E3779B97F4A7C15 + key.high * 0xD6E8FEB86659FD93) >> shift_];
    }

   private:
    friend class ShortWordCache;
    Bucket* buckets_;
    int shift_;
  };
  Index index() const { return index_; }

  struct Found {
    uint64_t missed;  // 1 if the word is not there, and the rest then means nothing. Otherwise 0.
    uint64_t count;   // Of the tokens.
    Lanes lanes;
  };

  // Looks for `key` in its bucket, without a branch.
  static Found Find(const Bucket& bucket, Key key) {
    using Halves = uint64_t __attribute__((vector_size(16)));
    constexpr auto kRelaxed = std::memory_order_relaxed;
    const Entry& entry = bucket[bucket[0].low.load(kRelaxed) != key.low ? 1 : 0];
    const uint64_t high = entry.high.load();
    const uint64_t mismatch = (high ^ key.high) | (entry.low.load(kRelaxed) ^ key.low);
    const uint64_t first = entry.lanes[0].load(kRelaxed);
    return {mismatch != 0 ? 1U : 0U, static_cast<uint32_t>(first) >> kCountShift,
            reinterpret_cast<Lanes>(Halves{first, entry.lanes[1].load(kRelaxed)})};
  }

  uint64_t epoch() const { return epoch_.load(); }
  bool IsStillIn(uint64_t epoch) const {
    std::atomic_thread_fence(std::memory_order_acquire);
    return epoch_.load() == epoch;
  }
  // Makes the epoch `epoch`, which is below 2^56, unless it is that or later already.
  void AdvanceTo(uint64_t epoch);

  // For a word that it Takes: adds the word if its bucket has an entry that was never used, and
  // returns whether the word is there now.
  bool Insert(Key key, std::span<const Piece> pieces);

  // For a word that Insert turned down, and that has come again: retires another word's entry, or
  // takes one that was retired in an earlier epoch. So words that come only once evict nothing.
  void Promote(Key key, std::span<const Piece> pieces);

 private:
  struct Entry {
    std::atomic<uint64_t> low;
    // The key's, if the entry holds a word. It is written last, and otherwise tells its state.
    std::atomic<uint64_t> high;
    std::array<std::atomic<uint64_t>, 2> lanes;
  };

  static constexpr std::array<Key, kMaxBytes + 2> kMasks = [] {
    std::array<Key, kMaxBytes + 2> masks{};
    for (size_t size = 0; size <= kMaxBytes; ++size) {
      const __uint128_t bits = (__uint128_t{1} << 8 * size) - 1;
      masks[size] = {static_cast<uint64_t>(bits), static_cast<uint64_t>(bits >> 64)};
    }
    return masks;
  }();

  bool Put(Key key, std::span<const Piece> pieces, uint64_t reusable_before);

  Pages memory_;
  Index index_;
  std::atomic<uint64_t> epoch_ = 0;
};

}  // namespace tokenfeed
