#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/base/buffer.h"
#include "core/base/pacing.h"
#include "core/text/alignment.h"

namespace tokenfeed {

// Makes one pass of changes to a text, from left to right. What no call mentions is kept, and
// nothing is copied until something changes. Positions are byte offsets into input().
class Rewriter {
 public:
  // The result is built in `output`, and recorded in `alignment` unless that is null. Both are
  // cleared first.
  Rewriter(std::string_view input, Buffer<char>& output, Alignment* alignment)
      : input_(input), output_(output), alignment_(alignment) {
    output_.clear();
    if (alignment_ != nullptr) alignment_->Clear();
  }

  std::string_view input() const { return input_; }

  // Whether `source` arguments matter. If not, they need not be worked out.
  bool tracks_sources() const { return alignment_ != nullptr; }

  // Puts `text` in the place of [start, end), either of which may be empty. All of `text` is said
  // to come from the input character that holds the byte `source`, which may lie outside the range
  // or be Alignment::kBeforeText. `start` must not lie before the previous call's `end`.
  [[gnu::always_inline]] void Replace(size_t start, size_t end, std::string_view text,
                                      ptrdiff_t source) {
    KeepUntil(start);
    if (alignment_ != nullptr && !text.empty()) {
      const auto from = static_cast<int32_t>(source);
      if (text.size() == 1) {
        alignment_->RecordCopy(output_.size(), from);
      } else {
        alignment_->RecordInsertion(output_.size(), from);
      }
    }
    Write(text);
    consumed_ = end;
  }

  void Erase(size_t start, size_t end) { Replace(start, end, {}, 0); }

  // Copies [start, end) of the input to the result, and returns a pointer to the copy. Until its
  // next call, the caller may overwrite characters there with others of the same size in bytes.
  char* Overwrite(size_t start, size_t end) {
    KeepUntil(end);
    return output_.end() - (end - start);
  }

  // Where `position` of the input will lie in the result, if no further change comes before it. It
  // must not lie before the last change's `end`.
  size_t OutputPosition(size_t position) const { return output_.size() + (position - consumed_); }

  // The result: input() itself if nothing changed. No other call may follow.
  std::string_view Finish() {
    if (!changed_) return input_;
    KeepUntil(input_.size());
    return {output_.data(), output_.size()};
  }

 private:
  // Most copies are short. Copying this fixed size instead, and keeping only what is needed, avoids
  // a call to memcpy and a mispredicted branch.
  static constexpr size_t kShortCopy = 32;

  [[gnu::always_inline]] void KeepUntil(size_t position) {
    changed_ = true;
    const size_t size = position - consumed_;
    if (alignment_ != nullptr && size > 0) {
      alignment_->RecordCopy(output_.size(), static_cast<int32_t>(consumed_));
    }
    if (size <= kShortCopy && consumed_ + kShortCopy <= input_.size()) {
      std::memcpy(output_.Room(kShortCopy), &input_[consumed_], kShortCopy);
      output_.SetEnd(output_.end() + size);
    } else {
      PacedAppend(output_, input_.substr(consumed_, size));
    }
    consumed_ = position;
  }

  [[gnu::always_inline]] void Write(std::string_view text) {
    const size_t size = text.size();
    if (size == 0 || size > 12) {
      output_.Append(text);
      return;
    }
    char* const out = output_.Extend(size);
    if (size < 4) {
      out[0] = text[0];
      out[size / 2] = text[size / 2];
      out[size - 1] = text[size - 1];
    } else {
      std::memcpy(out, text.data(), 4);
      std::memcpy(out + size / 2 - 2, &text[size / 2 - 2], 4);
      std::memcpy(out + size - 4, &text[size - 4], 4);
    }
  }

  std::string_view input_;
  Buffer<char>& output_;
  Alignment* alignment_;
  size_t consumed_ = 0;
  bool changed_ = false;
};

}  // namespace tokenfeed
