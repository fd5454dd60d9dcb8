// What becomes of one input.

#pragma once

#include <cstdint>
#include <string>

#include "core/packing/options.h"
#include "core/tokenizer/encoded_input.h"

namespace tokenfeed {

struct Verdict {
  uint32_t length = 0;    // With an appended end-of-sequence token.
  uint32_t kept = 0;      // Its first tokens, which are packed. 0 if it is left out.
  bool rejected = false;  // Whether it is left out as a bad input rather than skipped.
  std::string reason;     // Why it is left out. Empty if it is not.
};

// An input that was left out.
struct SkippedInput {
  uint64_t index = 0;
  std::string reason;
};

// Decides for an input of `length` tokens, counting any appended end-of-sequence token. If
// `cutting_spoils`, OverlongPolicy::kSplitUnlessSpoilt skips an overlong input rather than splits
// it.
Verdict WhatToKeep(uint32_t length, bool cutting_spoils, const PackingOptions& options);

// For an input that has any end-of-sequence token appended already.
Verdict WhatToKeep(const EncodedInput& input, const PackingOptions& options);

}  // namespace tokenfeed
