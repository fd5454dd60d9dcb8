#include "core/packing/ordering.h"

#include <algorithm>
#include <utility>

#include "core/base/pacing.h"

namespace tokenfeed {
namespace {

LengthOrder OrderByCounting(std::span<const uint32_t> lengths, uint32_t longest) {
  LengthOrder order;
  Buffer<uint32_t> next;
  PacedAppend(next, size_t{longest} + 1, 0);
  PacedForEach(lengths, [&](uint32_t length) { ++next[length]; });
  uint32_t start = 0;
  for (size_t length = 0; length < next.size(); ++length) {
    CheckpointNear(length);
    const uint32_t count = std::exchange(next[length], start);
    if (count > 0) order.histogram.push_back({static_cast<uint32_t>(length), count});
    start += count;
  }
  order.indices.resize(lengths.size());
  for (size_t i = 0; i < lengths.size(); ++i) {
    CheckpointNear(i);
    order.indices[next[lengths[i]]++] = i;
  }
  return order;
}

LengthOrder OrderByComparing(std::span<const uint32_t> lengths) {
  Buffer<uint64_t> keys;
  keys.Room(lengths.size());
  PacedForEach(lengths, [&](uint64_t length) { keys.push_back(length << 32 | keys.size()); });
  PacedSort(keys);
  LengthOrder order;
  for (const uint64_t key : keys) {
    CheckpointNear(order.indices.size());
    const auto length = static_cast<uint32_t>(key >> 32);
    if (order.histogram.empty() || order.histogram.back().length != length) {
      order.histogram.push_back({length, 0});
    }
    ++order.histogram.back().count;
    order.indices.push_back(static_cast<uint32_t>(key));
  }
  return order;
}

}  // namespace

uint64_t NextRandom(uint64_t& state) {
  uint64_t bits = state += 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

Buffer<uint32_t> InputOrder(size_t count) {
  Buffer<uint32_t> order;
  order.resize(count);
  PacedIota(order, 0);
  return order;
}

Buffer<uint32_t> ShuffledOrder(size_t count, uint64_t seed) {
  Buffer<uint32_t> order = InputOrder(count);
  for (size_t rest = count; rest > 1; --rest) {
    CheckpointNear(rest);
    std::swap(order[rest - 1], order[NextRandom(seed) % rest]);
  }
  return order;
}

LengthOrder OrderByLength(std::span<const uint32_t> lengths) {
  if (lengths.empty()) return {};
  uint32_t longest = 0;
  PacedForEach(lengths, [&](uint32_t length) { longest = std::max(longest, length); });
  // A counter costs less than a comparison, and a few for each length keep memory linear.
  constexpr size_t kCountersPerLength = 4;
  return longest <= kCountersPerLength * lengths.size() ? OrderByCounting(lengths, longest)
                                                        : OrderByComparing(lengths);
}

}  // namespace tokenfeed
