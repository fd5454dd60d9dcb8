#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/base/work_context.h"
#include "core/text/byte_set.h"
#include "core/text/kernels.h"

namespace tokenfeed {

// Skips through a text to the bytes of a set, at vector speed whether they are rare or common. It
// passes a checkpoint for every 2 KB, so a loop that it drives needs none of its own.
class ByteFinder {
 public:
  // `text` and `set` must outlive the finder.
  ByteFinder(std::string_view text, const ByteSet& set) : text_(text), set_(set) {}

  // The first position at or after `from` whose byte is in the set, or the text's size. `from` must
  // not decrease from call to call.
  size_t Next(size_t from) {
    // If `from` lies before the bytes that are loaded, an earlier call has already searched from
    // there up to them, and found nothing.
    if (from + kWindow < window_end_) from = window_end_ - kWindow;
    for (; from < text_.size(); from = (from | (kBlockSize - 1)) + 1) {
      if (from >= window_end_) Load(from / kWindow * kWindow);
      const uint64_t bits = masks_[from % kWindow / kBlockSize] >> from % kBlockSize;
      if (bits != 0) return from + std::countr_zero(bits);
    }
    return text_.size();
  }

 private:
  static constexpr size_t kWindow = 32 * kBlockSize;

  void Load(size_t start) {
    Checkpoint();
    MatchBytes(text_.substr(start, kWindow), {&set_, 1}, masks_.data());
    window_end_ = start + kWindow;
  }

  std::string_view text_;
  const ByteSet& set_;
  size_t window_end_ = 0;
  std::array<uint64_t, kWindow / kBlockSize> masks_;
};

}  // namespace tokenfeed
