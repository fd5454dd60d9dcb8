// What goes into a tokenizer. Inputs are views: the caller keeps the text alive while it is
// encoded.

#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "core/text/offset_unit.h"
#include "core/tokenizer/vocabulary.h"

namespace tokenfeed {

struct TextPair {
  std::string_view first;
  std::string_view second;
};

// Text that is already split. Word ids index the list, and offsets count from each word's start.
struct Words {
  std::vector<std::string_view> items;
};

struct Segment {
  std::string_view text;
  // Tokens that end inside this part have no label.
  bool exclude_from_loss = false;
  // Keeps this part from injecting special tokens. No added token is matched in or across it,
  // unless that token is all white space, and the model gives no special token for it but the
  // unknown token.
  bool untrusted = false;
};

// Parts that are tokenized as one text.
struct Segments {
  std::vector<Segment> parts;
  // Whether the text is a complete prompt, as a rendered chat is. If so, no special tokens and no
  // end-of-sequence token are added, OverlongPolicy::kSplitUnlessSpoilt skips it rather than splits
  // it, and a token has a label if any of its bytes lies in a part that is not excluded from loss.
  bool sealed = false;
};

// Final ids, to which no special tokens are added.
struct TokenIds {
  std::vector<TokenId> ids;
  std::vector<bool> exclude_from_loss;  // Empty, or one for each id.
};

using Input = std::variant<std::string_view, TextPair, Words, Segments, TokenIds>;

struct EncodeOptions {
  bool add_special_tokens = true;
  // Treat the spelling of a special token, such as "</s>", as ordinary text.
  bool split_special_tokens = false;
  OffsetUnit offset_unit = OffsetUnit::kCodePoints;

  // The columns to fill besides the ids. Each costs time.
  bool offsets = false;
  bool word_ids = false;
  bool tokens = false;
  bool loss_mask = false;
};

}  // namespace tokenfeed
