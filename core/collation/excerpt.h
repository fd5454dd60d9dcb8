// Parts of encoded inputs, which rows are made of, and how their fields are read.

#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

#include "core/collation/fields.h"
#include "core/collation/tensor.h"
#include "core/text/span.h"
#include "core/tokenizer/encoded_input.h"

namespace tokenfeed {

// The part of an input's tokens that lies in one row: a window when collating, or a sequence when
// packing.
struct Excerpt {
  EncodedInput source;
  // Which tokens of `source` it holds. Positions count the frame's special tokens too.
  Span range;
  // The input's position in its request, stream or data set.
  uint64_t input_index = 0;
  // The input's token count before it was cut.
  uint32_t input_length = 0;
  // For a window, its number. For a sequence, how many of the input's tokens come before it.
  uint32_t place = 0;

  uint32_t length() const { return range.size(); }
};

// An error that names the input at `index`.
absl::Status AtInput(uint64_t index, const absl::Status& status);

// One special token of a frame, or consecutive tokens of one text.
struct TokenRun {
  const FrameItem& item;
  Span tokens;       // In the columns. For a special token, only its size means anything.
  bool opens_text;   // Whether it starts with its text's first token.
  bool before_text;  // Whether no text precedes it in the frame.

  bool is_special() const { return item.kind == FrameItem::Kind::kSpecial; }

  template <typename T>
  std::span<const T> In(const Buffer<T>& column) const {
    return {column.data() + tokens.start, tokens.size()};
  }
};

// Whether a special token of the frame has a label. One before the text goes by the input's
// first segment, and any other by its last.
inline bool HasLabel(const EncodedInput& input, const TokenRun& special) {
  return !(special.before_text ? input.first_part_excluded : input.last_part_excluded);
}

// Calls `visit(run)` for the runs that make up `range` of the tokens of `input`. None is empty.
template <typename Visitor>
void ForEachRun(const EncodedInput& input, Span range, Visitor visit) {
  uint32_t position = 0;
  bool before_text = true;
  for (const FrameItem& item : input.form->items()) {
    Span whole = {0, 1};
    if (item.kind == FrameItem::Kind::kFirst) whole = input.first;
    if (item.kind == FrameItem::Kind::kSecond) whole = input.second;
    const uint32_t start = std::max(range.start, position);
    const uint32_t end = std::min(range.end, position + whole.size());
    if (start < end) {
      const Span tokens = {whole.start + (start - position), whole.start + (end - position)};
      visit(TokenRun{item, tokens, start == position, before_text});
    }
    position += whole.size();
    before_text = before_text && item.kind == FrameItem::Kind::kSpecial;
  }
  if (input.appended_id && range.start <= position && position < range.end) {
    const FrameItem item{FrameItem::Kind::kSpecial, input.form->items().back().type_id,
                         *input.appended_id};
    visit(TokenRun{item, {0, 1}, false, false});
  }
}

// Writes `field` for the tokens of `input` in `range`, ignoring any part of the range past the
// input's end. The input must have been encoded with the field's column. `field` must not be
// kTokens, kPositionIds or kSegmentIds.
void WriteField(Field field, const EncodedInput& input, Span range, TensorCursor& out);

// How many of those tokens have a label. The input was encoded with its loss mask.
uint32_t CountLabels(const EncodedInput& input, Span range);

// Makes `excerpt` refer to `columns`, which need hold only the excerpt's own tokens. `copy` is
// called for each run of text tokens in the excerpt; it must put them in `columns`, and return
// their range there.
void Relocate(Excerpt& excerpt, std::shared_ptr<const TokenColumns> columns,
              absl::FunctionRef<Span(const TokenRun&)> copy);

// Copies the excerpts' tokens to one new set of columns, so that the excerpts no longer keep their
// old columns, with all the other tokens there, alive.
void Detach(std::span<Excerpt* const> excerpts);

}  // namespace tokenfeed
