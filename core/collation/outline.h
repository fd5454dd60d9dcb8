#pragma once

#include <optional>

#include "core/text/span.h"
#include "core/tokenizer/encoded_input.h"

namespace tokenfeed {

// The lengths and the few other facts that a layout needs to decide what to keep of an input and to
// cut it, without reading its tokens. A data set stores these for each record, and reads tokens
// only for the rows that it sends.
struct Outline {
  EncodedInput input;
  TokenId last_id = 0;  // The id of the input's last token, which may be the frame's.
  // The range of the columns from the first text token that has a label to the last. If the input
  // was encoded without its loss mask, it covers all the text tokens.
  Span labelled;

  static Outline Of(const EncodedInput& input);

  // The input with `eos_id` appended, unless it is empty, sealed, or ends in that already.
  EncodedInput EndingIn(std::optional<TokenId> eos_id) const;

  // Whether any token in `range` of `part` has a label. `part` is the input or a window of it. As
  // only the two ends of `labelled` are known, the text tokens in `range` must be a prefix or a
  // suffix of the input's.
  bool HasLabelIn(const EncodedInput& part, Span range) const;
};

}  // namespace tokenfeed
