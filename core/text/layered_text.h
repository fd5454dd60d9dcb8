#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/buffer.h"
#include "core/text/alignment.h"
#include "core/text/rewriter.h"
#include "core/text/span.h"

namespace tokenfeed {

// A text that goes through several rewrites, and can map spans of the result back to the original.
// Keeps its memory from one text to the next.
class LayeredText {
 public:
  // `original` must outlive its use here. Unless `tracked`, MapBack must not be called.
  void Reset(std::string_view original, bool tracked) {
    original_ = text_ = original;
    tracked_ = tracked;
    layer_count_ = 0;
    longest_ = std::max(longest_, original.size());
  }

  // Valid until the next Reset or Commit.
  std::string_view text() const { return text_; }

  bool changed() const { return text_.data() != original_.data(); }

  // The size of the longest text so far, over all resets. The memory kept is in proportion to it.
  size_t longest() const { return longest_; }

  // Starts a rewrite of text(), which takes effect with Commit.
  Rewriter Begin() {
    if (tracked_ && layer_count_ == layers_.size()) layers_.emplace_back();
    return {text_, buffers_[spare_], tracked_ ? &layers_[layer_count_] : nullptr};
  }

  void Commit(Rewriter& rewriter) {
    const std::string_view result = rewriter.Finish();
    if (result.data() != text_.data()) spare_ ^= 1;
    if (tracked_ && !layers_[layer_count_].is_identity()) ++layer_count_;
    text_ = result;
    longest_ = std::max(longest_, result.size());
  }

  // Turns non-empty spans of text() into the spans of the original that their first and last bytes
  // came from. If `spans` cover whole characters, so does the result. Takes linear time if their
  // starts and their ends ascend.
  void MapBack(std::span<Span> spans);

 private:
  std::string_view original_;
  std::string_view text_;
  bool tracked_ = false;
  std::array<Buffer<char>, 2> buffers_;
  size_t spare_ = 0;
  std::vector<Alignment> layers_;
  size_t layer_count_ = 0;
  size_t longest_ = 0;
};

}  // namespace tokenfeed
