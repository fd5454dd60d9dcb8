#include "core/tokenizer/pre_tokenizers/scanners/scanner.h"

#include <algorithm>
#include <bit>

#include "core/base/pacing.h"

namespace tokenfeed {
namespace {

constexpr uint64_t BitsFrom(size_t position) { return ~uint64_t{0} << position % kBlockSize; }

bool IsSet(std::span<const uint64_t> mask, size_t position) {
  return (mask[position / kBlockSize] >> position % kBlockSize & 1) != 0;
}

// The last set bit at or before `position`, but not before `floor`.
size_t LastSetBit(std::span<const uint64_t> mask, size_t position, size_t floor) {
  size_t block = position / kBlockSize;
  uint64_t bits = mask[block] & ~(BitsFrom(position) << 1);
  while (bits == 0 && block * kBlockSize > floor) bits = mask[--block];
  return bits == 0 ? floor : std::max(floor, block * kBlockSize + std::bit_width(bits) - 1);
}

// Marks [start, end) as one word.
void MarkWord(size_t start, size_t end, std::span<uint64_t> starts) {
  size_t block = start / kBlockSize;
  uint64_t inside = BitsFrom(start);
  for (; block < end / kBlockSize; inside = ~uint64_t{0}) starts[block++] &= ~inside;
  if (block < starts.size()) starts[block] &= ~inside | BitsFrom(end);
  starts[start / kBlockSize] |= uint64_t{1} << start % kBlockSize;
}

}  // namespace

void SettleHardCases(size_t size, std::span<const uint64_t> anchors, std::span<const uint64_t> hard,
                     absl::FunctionRef<size_t(size_t)> word_end, std::span<uint64_t> starts) {
  size_t settled = 0;
  for (size_t block = 0; block < hard.size(); ++block) {
    CheckpointNear(block);
    for (uint64_t bits = hard[block]; bits != 0; bits &= bits - 1) {
      const size_t position = block * kBlockSize + std::countr_zero(bits);
      if (position < settled) continue;
      settled = LastSetBit(anchors, position, settled);
      while (settled < size && (settled <= position || !IsSet(anchors, settled))) {
        Checkpoint();
        const size_t end = word_end(settled);
        MarkWord(settled, end, starts);
        settled = end;
      }
    }
  }
}

}  // namespace tokenfeed
