#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/buffer.h"
#include "core/base/pages.h"
#include "core/tokenizer/models/piece.h"

namespace tokenfeed {

// The tokens of words of up to 255 bytes that the ShortWordCache cannot take, or has no room for.
// A word's hash picks one of several logs of records, each of which has a hash index and starts
// over when it is full. Thread-safe: no call waits or passes a checkpoint, and readers write
// nothing.
class LongWordCache {
 public:
  static constexpr size_t kMaxBytes = 255;

  // Takes at most `bytes`, or a few kilobytes if that is more.
  explicit LongWordCache(size_t bytes);

  static uint64_t HashOf(std::string_view word);

  // A look-up waits least if these two come first, in this order, each some time before the next.
  void PrefetchSlot(uint64_t hash) const { __builtin_prefetch(&SlotOf(hash)); }
  void PrefetchRecord(uint64_t hash) const {
    const Cell* record = RecordOf(hash);
    __builtin_prefetch(record);
    __builtin_prefetch(record + 7);
  }

  // Appends the pieces of a non-empty word, if it is there.
  void Find(std::string_view word, uint64_t hash, Buffer<Piece>& pieces) const;

  // Does nothing if the word is past the limits, or if another thread is writing to its log.
  void Insert(std::string_view word, uint64_t hash, std::span<const Piece> pieces);

 private:
  // A record is one cell with its word's size and token count, then the word in cells of 8 bytes,
  // then one cell for each piece.
  using Cell = std::atomic<uint64_t>;
  // A slot holds a record's position in its log, above kTagBits of its word's hash.
  using Slot = std::atomic<uint32_t>;
  static constexpr int kTagBits = 8;

  struct Log {
    // How often it has started over. A reader trusts a record only if this stayed the same.
    alignas(64) std::atomic<uint64_t> round = 0;
    // What writers change has a cache line of its own.
    alignas(64) std::atomic_flag is_taken;
    size_t size = 1;  // In cells. The first stays an empty record, which unused slots point at.
  };

  size_t LogOf(uint64_t hash) const { return hash >> kTagBits & log_mask_; }
  Slot& SlotOf(uint64_t hash) const {
    return slots_[LogOf(hash) * slots_in_log_ + ((hash >> 32) * slots_in_log_ >> 32)];
  }

  // The record that may be the word's, or else an empty one.
  const Cell* RecordOf(uint64_t hash) const {
    const uint32_t slot = SlotOf(hash).load(std::memory_order_acquire);
    const size_t position = LogOf(hash) * cells_in_log_ + (slot >> kTagBits);
    const bool has_tag = static_cast<uint8_t>(slot) == static_cast<uint8_t>(hash);
    return &cells_[position & -static_cast<size_t>(has_tag)];
  }

  std::vector<Log> logs_;
  size_t log_mask_;
  Pages memory_;
  size_t slots_in_log_;
  size_t cells_in_log_;
  Slot* slots_;
  Cell* cells_;
};

}  // namespace tokenfeed
