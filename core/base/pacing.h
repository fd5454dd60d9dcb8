// Loops and bulk operations that pass checkpoints, however large their input is. So each may pause,
// or throw Interrupted and leave its output half written.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/base/buffer.h"
#include "core/base/work_context.h"

namespace tokenfeed {

// The number of elements that a simple loop gets through in well under a millisecond.
inline constexpr size_t kPartSize = size_t{1} << 15;

// Passes a checkpoint if `position` is one of the last four in a block of 4,096, so a loop that
// moves by 1 to 4 at each step, as through UTF-8, cannot skip it. A loop over a short word never
// gets that far, and so mispredicts no branch.
inline void CheckpointNear(size_t position) {
  if (position % 4096 >= 4092) [[unlikely]]
    Checkpoint();
}

// Calls `work(first, end)` for consecutive parts of the indices below `count`, with a checkpoint
// between each two. The loop in `work` is then free to become vector code.
template <size_t kSize = kPartSize, typename Work>
[[gnu::always_inline]] inline void ForEachPart(size_t count, Work work) {
  for (size_t first = 0; first < count; first += kSize) {
    if (first > 0) Checkpoint();
    work(first, std::min(count, first + kSize));
  }
}

// Calls `visit` with each element of a contiguous range, which must keep its size.
template <size_t kSize = kPartSize, typename Range, typename Visit>
[[gnu::always_inline]] inline void PacedForEach(Range&& range, Visit visit) {
  auto* const elements = std::ranges::data(range);
  ForEachPart<kSize>(std::ranges::size(range), [&](size_t first, size_t end) {
    for (size_t i = first; i < end; ++i) visit(elements[i]);
  });
}

// As std::fill_n. Returns `out` + `count`.
template <typename T>
T* PacedFill(T* out, size_t count, std::type_identity_t<T> value) {
  ForEachPart(count, [&](size_t first, size_t end) { std::fill(out + first, out + end, value); });
  return out + count;
}

template <typename T>
[[gnu::noinline]] void PacedCopy(std::span<const std::type_identity_t<T>> values, T* out) {
  ForEachPart(values.size(), [&](size_t first, size_t end) {
    std::copy(values.data() + first, values.data() + end, out + first);
  });
}

template <typename T>
void PacedAppend(Buffer<T>& buffer, std::span<const std::type_identity_t<T>> values) {
  if (values.size() <= kPartSize) [[likely]] {
    buffer.Append(values);
  } else {
    PacedCopy(values, buffer.Extend(values.size()));
  }
}

template <typename T>
void PacedAppend(Buffer<T>& buffer, size_t count, std::type_identity_t<T> value) {
  PacedFill(buffer.Extend(count), count, value);
}

// As text += more, but `more` must not be a view of `text`.
void PacedAppend(std::string& text, std::string_view more);

// As text.find(pattern, from).
size_t PacedFind(std::string_view text, std::string_view pattern, size_t from = 0);

// Call this before push_back on a vector that may be large. If the vector is full, it doubles the
// capacity and passes checkpoints while it moves the elements, which push_back would not.
template <typename T>
void PacedMakeRoom(std::vector<T>& elements) {
  if (elements.size() < std::max<size_t>(elements.capacity(), 4096)) [[likely]]
    return;
  std::vector<T> larger;
  larger.reserve(2 * elements.size());
  PacedForEach<4096>(elements, [&](T& element) { larger.push_back(std::move(element)); });
  elements = std::move(larger);
}

// As elements.resize(size, value...), for a vector that is to grow.
template <typename T>
void PacedResize(std::vector<T>& elements, size_t size, const auto&... value) {
  elements.reserve(size);
  while (elements.size() < size) {
    Checkpoint();
    elements.resize(std::min(size, elements.size() + 4096), value...);
  }
}

// Writes `first`, `first` + 1, ... to all of `out`.
inline void PacedIota(std::span<uint32_t> out, uint32_t first) {
  PacedForEach(out, [&](uint32_t& number) { number = first++; });
}

template <typename T>
void PacedReverse(std::span<T> elements) {
  ForEachPart(elements.size() / 2, [&](size_t first, size_t end) {
    std::swap_ranges(elements.data() + first, elements.data() + end, elements.rbegin() + first);
  });
}

// As std::ranges::sort(range, {}, key), with the same order among equal keys.
template <typename Range, typename Key = std::identity>
void PacedSort(Range&& range, Key key = {}) {
  const auto less = [](const auto& a, const auto& b) {
    Checkpoint();
    return a < b;
  };
  std::ranges::sort(range, less, key);
}

}  // namespace tokenfeed
