// What comes out of a tokenizer, before truncation, padding or packing.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>

#include "core/base/buffer.h"
#include "core/base/string_list.h"
#include "core/text/span.h"
#include "core/tokenizer/input.h"
#include "core/tokenizer/token_frame.h"
#include "core/tokenizer/vocabulary.h"

namespace tokenfeed {

// The tokens of any number of texts, end to end, without the frame's. A column that
// EncodeOptions asked for is as long as `ids`; the others are empty.
struct TokenColumns {
  Buffer<TokenId> ids;
  // Each token's span in the text that it came from, in EncodeOptions::offset_unit.
  Buffer<Span> offsets;
  // The span that each token has instead if it is its text's first token in a window. Some
  // tokenizers trim a leading space off the offsets of every token but that one, and windows are
  // cut only later. Empty for a tokenizer that treats all tokens alike.
  Buffer<Span> opening_offsets;
  Buffer<int32_t> word_ids;  // -1 for none.
  StringList tokens;
  Buffer<uint8_t> loss_mask;  // 1 for a token that has a label, 0 for one excluded from loss.

  // Calls `visit(member, wanted)` for each numeric column but the ids, with a pointer to the member
  // and whether `options` ask for that column.
  template <typename Visit>
  static void ForEachExtra(const EncodeOptions& options, Visit visit) {
    visit(&TokenColumns::offsets, options.offsets);
    visit(&TokenColumns::opening_offsets, options.offsets);
    visit(&TokenColumns::word_ids, options.word_ids);
    visit(&TokenColumns::loss_mask, options.loss_mask);
  }

  // Returns `column`, except that `offsets` stands in for an empty `opening_offsets`.
  template <typename T>
  const Buffer<T>& Filled(Buffer<T> TokenColumns::* column) const {
    if constexpr (std::is_same_v<T, Span>) {
      if ((this->*column).empty()) return offsets;
    }
    return this->*column;
  }

  // The memory that the numeric columns take.
  size_t bytes() const {
    size_t total = ids.capacity() * sizeof(TokenId);
    ForEachExtra({}, [&]<typename T>(Buffer<T> TokenColumns::* column, bool /*wanted*/) {
      total += (this->*column).capacity() * sizeof(T);
    });
    return total;
  }
};

// One input's tokens. Cheap to copy, and valid as long as its tokenizer.
struct EncodedInput {
  // Shared with neighbouring inputs.
  std::shared_ptr<const TokenColumns> columns;
  // Where the texts' tokens lie in the columns. `second` is empty unless the frame is a pair's.
  Span first;
  Span second;
  const TokenFrame* form = &TokenFrame::Bare();

  // Whether the input's first segment, its last, and any at all are excluded from loss. The
  // frame's special tokens before the text are excluded if the first segment is, and those after
  // it if the last is. Set whether or not the loss mask was asked for.
  bool first_part_excluded = false;
  bool last_part_excluded = false;
  bool any_part_excluded = false;
  // See Segments::sealed.
  bool sealed = false;
  // An end-of-sequence token that a layout has put after all the others.
  std::optional<TokenId> appended_id;

  // The number of tokens, with the frame's.
  uint32_t length() const {
    return first.size() + second.size() + form->special_count() + (appended_id ? 1 : 0);
  }
};

}  // namespace tokenfeed
