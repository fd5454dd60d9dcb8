#include "core/text/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/base/pacing.h"

// Highway compiles the rest of this file once for each instruction set.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/text/kernels.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace tokenfeed::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

using scalar::AppendSetBits;
using scalar::MatchBytes;
using scalar::SubtractSetBits;

#else

namespace hn = hwy::HWY_NAMESPACE;

using ByteTag = hn::CappedTag<uint8_t, kBlockSize>;

// Each byte of a block, as the row and the bit that stand for it in a ByteSet.
struct alignas(kBlockSize) Coordinates {
  std::array<uint8_t, kBlockSize> rows;  // The top bit tells which of the set's two tables.
  std::array<uint8_t, kBlockSize> bits;
};

template <bool kAscii>
HWY_INLINE uint64_t MatchSet(const Coordinates& block, const ByteSet& set) {
  const ByteTag d;
  uint64_t mask = 0;
#pragma GCC unroll 4
  for (size_t lane = 0; lane < kBlockSize; lane += hn::Lanes(d)) {
    // An index with its top bit set looks up 0, so each byte hits one of the two tables.
    const auto low = hn::Load(d, &block.rows[lane]);
    auto row = hn::TableLookupBytesOr0(hn::LoadDup128(d, set.rows()), low);
    if constexpr (!kAscii) {
      const auto high = hn::Xor(low, hn::Set(d, 0x80));
      row = hn::Or(row, hn::TableLookupBytesOr0(hn::LoadDup128(d, set.rows() + 16), high));
    }
    uint64_t found = 0;
    hn::StoreMaskBits(d, hn::TestBit(row, hn::Load(d, &block.bits[lane])),
                      reinterpret_cast<uint8_t*>(&found));
    mask |= found << lane;
  }
  return mask;
}

HWY_INLINE void MatchBlock(const char* text, std::span<const ByteSet> sets, uint64_t* masks) {
  alignas(16) static constexpr std::array<uint8_t, 16> kBits = {1, 2, 4, 8, 16, 32, 64, 128,
                                                                1, 2, 4, 8, 16, 32, 64, 128};
  const ByteTag d;
  Coordinates block;
  auto any = hn::Zero(d);
#pragma GCC unroll 4
  for (size_t lane = 0; lane < kBlockSize; lane += hn::Lanes(d)) {
    const auto bytes = hn::LoadU(d, reinterpret_cast<const uint8_t*>(text) + lane);
    hn::Store(hn::And(bytes, hn::Set(d, 0x8F)), d, &block.rows[lane]);
    hn::Store(hn::TableLookupBytes(hn::LoadDup128(d, kBits.data()), hn::ShiftRight<4>(bytes)), d,
              &block.bits[lane]);
    any = hn::Or(any, bytes);
  }
  if (hn::AllFalse(d, hn::TestBit(any, hn::Set(d, 0x80)))) {
    for (const ByteSet& set : sets) *masks++ = MatchSet<true>(block, set);
  } else {
    for (const ByteSet& set : sets) *masks++ = MatchSet<false>(block, set);
  }
}

void MatchBytes(std::string_view text, std::span<const ByteSet> sets, uint64_t* masks) {
  for (; text.size() >= kBlockSize; text.remove_prefix(kBlockSize), masks += sets.size()) {
    MatchBlock(text.data(), sets, masks);
  }
  if (text.empty()) return;
  std::array<char, kBlockSize> last{};
  std::memcpy(last.data(), text.data(), text.size());
  MatchBlock(last.data(), sets, masks);
  for (size_t set = 0; set < sets.size(); ++set) masks[set] &= (uint64_t{1} << text.size()) - 1;
}

// The indices of each byte's set bits.
[[maybe_unused]] constexpr auto kSetBits = [] {
  std::array<std::array<uint8_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (unsigned bits = byte, i = 0; bits != 0; bits &= bits - 1) {
      table[byte][i++] = std::countr_zero(bits);
    }
  }
  return table;
}();

void AppendSetBits(std::span<const uint64_t> mask, uint32_t base, Buffer<uint32_t>& positions) {
  for (uint64_t bits : mask) {
    if (bits == 0) {
      base += kBlockSize;
      continue;
    }
    uint32_t* out = positions.Room(kBlockSize + 16);
    const uint32_t* end = out + hwy::PopCount(bits);
#if HWY_TARGET <= HWY_AVX3 && HWY_ARCH_X86
    const hn::Full512<uint32_t> d;
    auto indices = hn::Iota(d, base);
    for (int quarter = 0; quarter < 4; ++quarter, bits >>= 16) {
      const hn::Mask512<uint32_t> chosen{static_cast<uint16_t>(bits)};
      hn::StoreU(hn::Compress(indices, chosen), d, out);
      out += hn::CountTrue(d, chosen);
      indices = hn::Add(indices, hn::Set(d, 16));
    }
#else
    // Each byte writes eight positions, and the next overwrites those that were not needed.
    const hn::CappedTag<uint32_t, 8> d;
    const hn::Rebind<uint8_t, decltype(d)> narrow;
    auto first = hn::Set(d, base);
#pragma GCC unroll 8
    for (int byte = 0; byte < 8; ++byte, bits >>= 8) {
      const uint8_t* indices = kSetBits[bits & 0xFF].data();
      for (size_t lane = 0; lane < 8; lane += hn::Lanes(d)) {
        const auto wide = hn::PromoteTo(d, hn::LoadU(narrow, indices + lane));
        hn::StoreU(hn::Add(first, wide), d, out + lane);
      }
      out += hwy::PopCount(bits & 0xFF);
      first = hn::Add(first, hn::Set(d, 8));
    }
#endif
    positions.SetEnd(end);
    base += kBlockSize;
  }
}

void SubtractSetBits(std::span<const uint64_t> mask, std::span<Span> spans) {
  Buffer<uint32_t> before_block;
  before_block.resize(mask.size());
  uint32_t total = 0;
  for (size_t block = 0; block < mask.size(); ++block) {
    CheckpointNear(block);
    before_block[block] = total;
    total += hwy::PopCount(mask[block]);
  }
  const auto lower = [&](uint32_t& position) HWY_ATTR {
    const size_t block = position / kBlockSize;
    const uint64_t below = (uint64_t{1} << position % kBlockSize) - 1;
    position -= before_block[block] + hwy::PopCount(mask[block] & below);
  };
  for (size_t first = 0; first < spans.size(); first += kPartSize) {
    Checkpoint();
    for (Span& span : spans.subspan(first, std::min(kPartSize, spans.size() - first))) {
      lower(span.start);
      lower(span.end);
    }
  }
}

#endif

}  // namespace
}  // namespace tokenfeed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tokenfeed {

HWY_EXPORT(MatchBytes);
HWY_EXPORT(AppendSetBits);
HWY_EXPORT(SubtractSetBits);

void MatchBytes(std::string_view text, std::span<const ByteSet> sets, uint64_t* masks) {
  ForEachPart<kBlocksInPart * kBlockSize>(text.size(), [&](size_t first, size_t end) {
    HWY_DYNAMIC_DISPATCH(MatchBytes)(text.substr(first, end - first), sets,
                                     masks + first / kBlockSize * sets.size());
  });
}

void AppendSetBits(std::span<const uint64_t> mask, uint32_t base, Buffer<uint32_t>& positions) {
  ForEachPart<kBlocksInPart>(mask.size(), [&](size_t first, size_t end) {
    HWY_DYNAMIC_DISPATCH(AppendSetBits)(mask.subspan(first, end - first), base + first * kBlockSize,
                                        positions);
  });
}

void SubtractSetBits(std::span<const uint64_t> mask, std::span<Span> spans) {
  HWY_DYNAMIC_DISPATCH(SubtractSetBits)(mask, spans);
}

void scalar::MatchBytes(std::string_view text, std::span<const ByteSet> sets, uint64_t* masks) {
  std::fill_n(masks, BlockCount(text.size()) * sets.size(), 0);
  for (size_t i = 0; i < text.size(); ++i) {
    for (size_t set = 0; set < sets.size(); ++set) {
      if (!sets[set].Contains(text[i])) continue;
      masks[i / kBlockSize * sets.size() + set] |= uint64_t{1} << i % kBlockSize;
    }
  }
}

void scalar::AppendSetBits(std::span<const uint64_t> mask, uint32_t base,
                           Buffer<uint32_t>& positions) {
  for (uint64_t bits : mask) {
    for (; bits != 0; bits &= bits - 1) positions.push_back(base + std::countr_zero(bits));
    base += kBlockSize;
  }
}

void scalar::SubtractSetBits(std::span<const uint64_t> mask, std::span<Span> spans) {
  Buffer<uint32_t> bits;
  scalar::AppendSetBits(mask, 0, bits);
  for (Span& span : spans) {
    span.start -= std::ranges::lower_bound(bits, span.start) - bits.begin();
    span.end -= std::ranges::lower_bound(bits, span.end) - bits.begin();
  }
}

}  // namespace tokenfeed
#endif
