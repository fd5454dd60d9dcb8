#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>

#include "core/base/buffer.h"
#include "core/base/pacing.h"

namespace tokenfeed {

// Many short strings, end to end in one allocation. Adding one invalidates views of the others,
// and adding a long one passes checkpoints.
class StringList {
 public:
  size_t size() const { return ends_.size(); }
  bool empty() const { return ends_.empty(); }

  std::string_view operator[](size_t index) const {
    const size_t start = index == 0 ? 0 : ends_[index - 1];
    return {bytes_.data() + start, ends_[index] - start};
  }

  // All the strings, joined.
  std::string_view joined() const { return {bytes_.data(), bytes_.size()}; }

  void push_back(std::string_view text) {
    PacedAppend(bytes_, text);
    ends_.push_back(bytes_.size());
  }

  // A faster push_back for a text that is followed by kPadding bytes that may be read.
  static constexpr size_t kPadding = 16;
  void PushPadded(std::string_view text) {
    char* out = bytes_.Room(text.size() + kPadding);
    std::memcpy(out, text.data(), kPadding);
    if (text.size() > kPadding) [[unlikely]]
      std::memcpy(out, text.data(), text.size());
    bytes_.SetEnd(out + text.size());
    ends_.push_back(bytes_.size());
  }

  // Adds to the end of the last string.
  void ExtendBack(std::string_view text) {
    PacedAppend(bytes_, text);
    ends_.back() = bytes_.size();
  }

  // Keeps at most the first `size` strings.
  void Truncate(size_t size) {
    if (size < ends_.size()) ends_.resize(size);
    bytes_.resize(ends_.empty() ? 0 : ends_.back());
  }

  void clear() {
    bytes_.clear();
    ends_.clear();
  }

 private:
  Buffer<char> bytes_;
  Buffer<size_t> ends_;
};

}  // namespace tokenfeed
