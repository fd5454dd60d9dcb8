#include "core/text/offset_unit.h"

#include <array>

#include "core/base/buffer.h"
#include "core/base/pacing.h"
#include "core/text/byte_finder.h"
#include "core/text/kernels.h"

namespace tokenfeed {

uint32_t LengthIn(OffsetUnit unit, std::string_view text) {
  Span whole{0, static_cast<uint32_t>(text.size())};
  ConvertOffsets(unit, text, {&whole, 1});
  return whole.end;
}

void ConvertOffsets(OffsetUnit unit, std::string_view text, std::span<Span> spans) {
  static constexpr std::array kSets = {ByteSet::Range(0x80, 0xBF), ByteSet::Range(0xF0, 0xFF)};
  if (unit == OffsetUnit::kUtf8Bytes || ByteFinder(text, kSets[0]).Next(0) == text.size()) return;

  const size_t blocks = BlockCount(text.size());
  Buffer<uint64_t> masks;
  MatchBytes(text, kSets, masks.Extend(2 * blocks));
  // Mark the bytes to subtract: the continuation bytes. In UTF-16 a four-byte character is two
  // units, so its first continuation byte is left unmarked.
  uint64_t carry = 0;
  for (size_t block = 0; block < blocks; ++block) {
    CheckpointNear(block);
    const uint64_t astral = unit == OffsetUnit::kUtf16Units ? masks[2 * block + 1] : 0;
    masks[block] = masks[2 * block] & ~(astral << 1 | carry);
    carry = astral >> 63;
  }
  masks[blocks] = 0;
  SubtractSetBits({masks.data(), blocks + 1}, spans);
}

}  // namespace tokenfeed
