// Cutting an input into windows. It is arithmetic on lengths: no window exists until it is asked
// for.

#pragma once

#include <cstdint>

#include "absl/status/statusor.h"

#include "core/collation/excerpt.h"
#include "core/collation/extent.h"
#include "core/text/span.h"
#include "core/tokenizer/encoded_input.h"

namespace tokenfeed {

enum class Side { kRight, kLeft };

enum class TruncationStrategy { kLongestFirst, kOnlyFirst, kOnlySecond };

struct TruncationOptions {
  uint32_t max_length = 0;   // Special tokens included. 0: no limit.
  Side side = Side::kRight;  // The side that loses tokens.
  TruncationStrategy strategy = TruncationStrategy::kLongestFirst;
  bool return_overflowing = false;
  uint32_t stride = 0;  // The tokens that a window shares with the one before it.
};

// What a window holds of each text, counted from that text's first token.
struct Window {
  Span first;
  Span second;

  friend bool operator==(const Window&, const Window&) = default;
};

// The windows of one input: the main one, and then any overflow, in the order of `tokenizers`.
class Windows {
 public:
  // Plans the windows for texts of `first` and `second` tokens, set in `frame`.
  // INVALID_ARGUMENT, naming the option, if they cannot be cut as `options` say.
  static absl::StatusOr<Windows> Plan(uint32_t first, uint32_t second, const TokenFrame& frame,
                                      const TruncationOptions& options);
  static absl::StatusOr<Windows> Plan(const EncodedInput& input, const TruncationOptions& options) {
    const Window whole = Whole(input);
    return Plan(whole.first.size(), whole.second.size(), *input.form, options);
  }

  // The window that holds all of each text. An appended end-of-sequence token counts as the last
  // token of the last text.
  static Window Whole(const EncodedInput& input);

  uint32_t size() const { return first_.count * second_.count; }
  Window operator[](uint32_t index) const;

  // The size of all the windows together, special tokens included.
  Extent extent() const;

  // Window `index` of `input`, whose lengths these were planned for.
  Excerpt Cut(const EncodedInput& input, uint64_t input_index, uint32_t index) const;

 private:
  // How one text is cut: into `count` parts of `share` tokens, of which the last may be shorter.
  struct Parts {
    uint32_t length = 0;
    uint32_t share = 0;
    uint32_t step = 0;
    uint32_t count = 1;

    static absl::StatusOr<Parts> Plan(uint32_t length, uint32_t share,
                                      const TruncationOptions& options);
    Span At(uint32_t index, Side side) const;
    uint64_t tokens() const;
  };

  Windows() = default;

  Parts first_;
  Parts second_;
  uint32_t special_count_ = 0;
  Side side_ = Side::kRight;
  bool second_leads_ = false;  // Whether the frame puts the second text before the first.
};

}  // namespace tokenfeed
