// The two caches of words' tokens. Each has a fixed size, forgets as it must, and belongs to one
// thread at a time. No change to one allocates or passes a checkpoint, so none is left half made.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "core/base/buffer.h"
#include "core/base/pages.h"
#include "core/tokenizer/models/piece.h"

namespace tokenfeed {

// For words of up to 15 bytes and 4 tokens. The word is its own key, and a look-up reads one cache
// line.
class ShortWordCache {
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

  struct Entry {
    Key key;
    Lanes lanes;

    uint64_t Mismatch(Key other) const { return (key.low ^ other.low) | (key.high ^ other.high); }
    uint32_t count() const { return lanes[0] >> kCountShift; }
  };
  using Bucket = std::array<Entry, 2>;

  // Takes at most `bytes`, or two buckets if that is more.
  explicit ShortWordCache(size_t bytes);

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

  // A view for a loop to keep in registers.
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

  // The word must be within the limits. One that is already there takes a second entry.
  void Insert(Key key, std::span<const Piece> pieces);

  // Takes the content of a cache of the same size.
  void CopyFrom(const ShortWordCache& other);

 private:
  static constexpr std::array<Key, kMaxBytes + 2> kMasks = [] {
    std::array<Key, kMaxBytes + 2> masks{};
    for (size_t size = 0; size <= kMaxBytes; ++size) {
      const __uint128_t bits = (__uint128_t{1} << 8 * size) - 1;
      masks[size] = {static_cast<uint64_t>(bits), static_cast<uint64_t>(bits >> 64)};
    }
    return masks;
  }();

  Pages memory_;
  Index index_;
};

// For the other words of up to 255 bytes: a log of records with a hash index, which starts over
// when it is full.
class LongWordCache {
 public:
  static constexpr size_t kMaxBytes = 255;

  // Takes at most `bytes`, or a few kilobytes if that is more.
  explicit LongWordCache(size_t bytes);

  static uint64_t HashOf(std::string_view word);

  // To be called in this order, each some time before the next.
  void PrefetchSlot(uint64_t hash) const { __builtin_prefetch(&SlotOf(hash)); }
  void PrefetchRecord(uint64_t hash) const {
    const uint32_t* record = RecordOf(hash);
    __builtin_prefetch(record);
    __builtin_prefetch(record + 15);
  }
  // Appends the word's pieces, if it is there.
  void Find(std::string_view word, uint64_t hash, Buffer<Piece>& pieces) const;

  // Ignores a word that is past the limits.
  void Insert(std::string_view word, uint64_t hash, std::span<const Piece> pieces);

 private:
  // A slot holds a record's position in the log, above this many bits of its hash.
  static constexpr int kTagBits = 8;

  uint32_t& SlotOf(uint64_t hash) const { return slots_[(hash >> 32) * slots_.size() >> 32]; }

  // The record that may be the word's, or else the one of size 0.
  const uint32_t* RecordOf(uint64_t hash) const {
    const uint32_t slot = SlotOf(hash);
    return &log_[static_cast<uint8_t>(slot) == static_cast<uint8_t>(hash) ? slot >> kTagBits : 0];
  }

  Pages memory_;
  std::span<uint32_t> slots_;
  // A record is its word's size and token count in one element, then the ids, word and spans.
  std::span<uint32_t> log_;
  size_t log_size_ = 1;  // Empty slots point at a record of size 0.
};

// What a thread needs to encode words.
struct WordCaches {
  // Together they take at most `bytes`, or a few kilobytes if that is more.
  explicit WordCaches(size_t bytes) : short_words(bytes / 2), long_words(bytes / 2) {}

  ShortWordCache short_words;
  LongWordCache long_words;
};

}  // namespace tokenfeed
