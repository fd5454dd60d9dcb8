#include "core/tokenizer/long_word_cache.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "absl/hash/hash.h"

namespace tokenfeed {
namespace {

// Logs of about this size make it rare for two threads to want the same one, and quick to clear.
constexpr size_t kLogBytes = 128 << 10;
constexpr size_t kLeastBytes = 8 << 10;

constexpr size_t CellsFor(size_t word_bytes) { return (word_bytes + 7) / 8; }

// A reader may take any cell for the start of a record while its log is being overwritten, so this
// many cells follow the last log.
constexpr size_t kLongestRecord = 1 + CellsFor(LongWordCache::kMaxBytes) + LongWordCache::kMaxBytes;

template <typename T>
uint64_t BytesAt(std::string_view word, size_t at) {
  T bytes;
  std::memcpy(&bytes, word.data() + at, sizeof bytes);
  return bytes;
}

// Words of one size are equal if all their cells are. The last may overlap the one before it.
uint64_t CellOf(std::string_view word, size_t index) {
  const size_t size = word.size();
  if (size >= 8) return BytesAt<uint64_t>(word, std::min(8 * index, size - 8));
  if (size >= 4) return BytesAt<uint32_t>(word, 0) << 32 | BytesAt<uint32_t>(word, size - 4);
  return BytesAt<uint8_t>(word, 0) << 16 | BytesAt<uint8_t>(word, size / 2) << 8 |
         BytesAt<uint8_t>(word, size - 1);
}

}  // namespace

LongWordCache::LongWordCache(size_t bytes)
    : logs_(std::bit_floor(std::max<size_t>(bytes / kLogBytes, 1))),
      log_mask_(logs_.size() - 1),
      memory_(std::max(bytes, kLeastBytes)) {
  const std::span<Cell> all = memory_.As<Cell>();
  const size_t share = (all.size() - kLongestRecord) / logs_.size();
  slots_in_log_ = share / 8 * (sizeof(Cell) / sizeof(Slot));
  cells_in_log_ = share - share / 8;
  slots_ = memory_.As<Slot>().data();
  cells_ = &all[share / 8 * logs_.size()];
  // Takes the page faults now, rather than during requests.
  std::ranges::fill(memory_.As<char>(), 0);
}

uint64_t LongWordCache::HashOf(std::string_view word) {
  return absl::Hash<absl::string_view>()({word.data(), word.size()});
}

void LongWordCache::Find(std::string_view word, uint64_t hash, Buffer<Piece>& pieces) const {
  constexpr auto kRelaxed = std::memory_order_relaxed;
  const Log& log = logs_[LogOf(hash)];
  const uint64_t round = log.round.load(std::memory_order_acquire);
  const Cell* cell = RecordOf(hash);
  const uint64_t sizes = cell++->load(kRelaxed);
  if ((sizes & 0xFF) != word.size()) return;
  uint64_t mismatch = 0;
  for (size_t i = 0; i < CellsFor(word.size()); ++i) {
    mismatch |= cell++->load(kRelaxed) ^ CellOf(word, i);
  }
  const size_t count = sizes >> 8 & 0xFF;
  Piece* out = pieces.Room(count);
  for (size_t i = 0; i < count; ++i) {
    const uint64_t piece = cell[i].load(kRelaxed);
    out[i] = {static_cast<TokenId>(piece),
              {static_cast<uint8_t>(piece >> 32), static_cast<uint32_t>(piece >> 40)}};
  }
  std::atomic_thread_fence(std::memory_order_acquire);
  if (mismatch == 0 && log.round.load(kRelaxed) == round) pieces.SetEnd(out + count);
}

void LongWordCache::Insert(std::string_view word, uint64_t hash, std::span<const Piece> pieces) {
  constexpr auto kRelaxed = std::memory_order_relaxed;
  if (word.size() > kMaxBytes || pieces.size() > kMaxBytes) return;
  Log& log = logs_[LogOf(hash)];
  if (log.is_taken.test_and_set(std::memory_order_acquire)) return;
  const size_t size = 1 + CellsFor(word.size()) + pieces.size();
  if (log.size + size > cells_in_log_) {
    for (Slot& slot : std::span(slots_ + LogOf(hash) * slots_in_log_, slots_in_log_)) {
      slot.store(0, kRelaxed);
    }
    log.round.fetch_add(1, std::memory_order_release);
    log.size = 1;
  }
  // A reader that sees any of these stores then sees the round that they belong to.
  std::atomic_thread_fence(std::memory_order_release);
  Cell* cell = &cells_[LogOf(hash) * cells_in_log_ + log.size];
  __builtin_prefetch(cell + 16, /*rw=*/1);  // For the next record.
  cell++->store(pieces.size() << 8 | word.size(), kRelaxed);
  for (size_t i = 0; i < CellsFor(word.size()); ++i) cell++->store(CellOf(word, i), kRelaxed);
  for (const auto [id, span] : pieces) {
    cell++->store(id | uint64_t{span.start} << 32 | uint64_t{span.end} << 40, kRelaxed);
  }
  SlotOf(hash).store(log.size << kTagBits | static_cast<uint8_t>(hash), std::memory_order_release);
  log.size += size;
  log.is_taken.clear(std::memory_order_release);
}

}  // namespace tokenfeed
