#pragma once

#include <optional>

#include "core/text/span.h"
#include "core/tokenizer/encoded_input.h"

namespace tokenfeed {

// All that a layout needs to decide what of an input is kept, and to cut it, without its columns. A
// data set keeps this for each record, and reads tokens only for the rows that it sends.
struct Outline {
  EncodedInput input;
  TokenId last_id = 0;  // With the template's tokens.
  // From the first of the texts' tokens that has a label to the last, as positions in the columns.
  // It is known only if the input was encoded with its loss mask.
  Span labelled;

  static Outline Of(const EncodedInput& input);

  // The input with `eos_id` appended, unless it is empty, sealed, or ends in that already.
  EncodedInput EndingIn(std::optional<TokenId> eos_id) const;

  // Whether any token in `range` of `part` has a label. `part` is the input or a window of it, and
  // its texts' tokens in the range are the first or the last of the input's.
  bool HasLabelIn(const EncodedInput& part, Span range) const;
};

}  // namespace tokenfeed
