#include "core/text/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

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

HWY_INLINE void MatchBlock(const char* block, std::span<const ByteSet> sets, uint64_t* masks) {
  alignas(16) static constexpr std::array<uint8_t, 16> kBits = {1, 2, 4, 8, 16, 32, 64, 128,
                                                                1, 2, 4, 8, 16, 32, 64, 128};
  const hn::CappedTag<uint8_t, kBlockSize> d;
  for (size_t lane = 0; lane < kBlockSize; lane += hn::Lanes(d)) {
    const auto bytes = hn::LoadU(d, reinterpret_cast<const uint8_t*>(block) + lane);
    const auto bit =
        hn::TableLookupBytes(hn::LoadDup128(d, kBits.data()), hn::ShiftRight<4>(bytes));
    // An index with its top bit set looks up 0, so each byte hits one of the two tables.
    const auto low = hn::And(bytes, hn::Set(d, 0x8F));
    const auto high = hn::Xor(low, hn::Set(d, 0x80));
    for (size_t set = 0; set < sets.size(); ++set) {
      const uint8_t* rows = sets[set].rows();
      const auto row = hn::Or(hn::TableLookupBytesOr0(hn::LoadDup128(d, rows), low),
                              hn::TableLookupBytesOr0(hn::LoadDup128(d, rows + 16), high));
      uint64_t found = 0;
      hn::StoreMaskBits(d, hn::TestBit(row, bit), reinterpret_cast<uint8_t*>(&found));
      masks[set] = lane == 0 ? found : masks[set] | found << lane;
    }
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
    // Writing a fixed number, most often too many, spares a mispredicted branch.
    for (; out < end; out += 16) {
#pragma GCC unroll 16
      for (int i = 0; i < 16; ++i, bits &= bits - 1) out[i] = base + std::countr_zero(bits);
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
    before_block[block] = total;
    total += hwy::PopCount(mask[block]);
  }
  const auto lower = [&](uint32_t& position) HWY_ATTR {
    const size_t block = position / kBlockSize;
    const uint64_t below = (uint64_t{1} << position % kBlockSize) - 1;
    position -= before_block[block] + hwy::PopCount(mask[block] & below);
  };
  for (Span& span : spans) {
    lower(span.start);
    lower(span.end);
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
  HWY_DYNAMIC_DISPATCH(MatchBytes)(text, sets, masks);
}

void AppendSetBits(std::span<const uint64_t> mask, uint32_t base, Buffer<uint32_t>& positions) {
  HWY_DYNAMIC_DISPATCH(AppendSetBits)(mask, base, positions);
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
