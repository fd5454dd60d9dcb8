// The vector kernels. Each uses the best instruction set that the CPU has, and touches nothing
// outside its arguments. A bit mask gives byte i of a text bit i % 64 of word i / 64. A long
// input makes them pass checkpoints.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/base/buffer.h"
#include "core/text/byte_set.h"
#include "core/text/span.h"

namespace tokenfeed {

inline constexpr size_t kBlockSize = 64;
// The blocks that a loop takes between two checkpoints.
inline constexpr size_t kBlocksInPart = 1024;

constexpr size_t BlockCount(size_t bytes) { return (bytes + kBlockSize - 1) / kBlockSize; }

// For each block of `text`, writes one word for each of `sets`, marking the bytes that are in it:
// masks[block * sets.size() + set]. Bits past the end of the text are 0.
void MatchBytes(std::string_view text, std::span<const ByteSet> sets, uint64_t* masks);

// Appends `base` + i to `positions` for each set bit i of `mask`, in order.
void AppendSetBits(std::span<const uint64_t> mask, uint32_t base, Buffer<uint32_t>& positions);

// Lowers each span's start and end by the number of set bits of `mask` before it. With bits 1 and 2
// set, [0, 4) becomes [0, 2). `mask` must be long enough to have a bit for every start and end.
void SubtractSetBits(std::span<const uint64_t> mask, std::span<Span> spans);

// Plain scalar versions of the kernels, whose results the vector versions must match.
namespace scalar {
void MatchBytes(std::string_view text, std::span<const ByteSet> sets, uint64_t* masks);
void AppendSetBits(std::span<const uint64_t> mask, uint32_t base, Buffer<uint32_t>& positions);
void SubtractSetBits(std::span<const uint64_t> mask, std::span<Span> spans);
}  // namespace scalar

}  // namespace tokenfeed
