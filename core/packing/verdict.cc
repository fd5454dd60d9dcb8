#include "core/packing/verdict.h"

#include "core/base/status.h"

namespace tokenfeed {
namespace {

Verdict WhatToKeepOfOverlong(uint32_t length, bool cutting_spoils, const PackingOptions& options) {
  const OverlongPolicy policy = options.overlong;
  const bool spoilt = policy == OverlongPolicy::kSplitUnlessSpoilt && cutting_spoils;
  if (spoilt || policy == OverlongPolicy::kSkip || policy == OverlongPolicy::kReject) {
    return {.length = length,
            .rejected = policy == OverlongPolicy::kReject,
            .reason = SafeFormat("its %d tokens exceed the max_length of %d%s", length,
                                 options.max_length, spoilt ? ", and cutting would spoil it" : "")};
  }
  return {length, policy == OverlongPolicy::kTruncate ? options.max_length : length};
}

}  // namespace

Verdict WhatToKeep(uint32_t length, bool cutting_spoils, const PackingOptions& options) {
  if (length == 0) return {.reason = "it has no tokens"};
  if (length < options.min_sequence_length) {
    return {.length = length,
            .reason = SafeFormat("its length of %d is below the min_sequence_length of %d", length,
                                 options.min_sequence_length)};
  }
  if (length <= options.max_length || options.strategy == PackingStrategy::kConcatenate) {
    return {length, length};
  }
  return WhatToKeepOfOverlong(length, cutting_spoils, options);
}

Verdict WhatToKeep(const EncodedInput& input, const PackingOptions& options) {
  return WhatToKeep(input.length(),
                    input.form->is_pair() || input.any_part_excluded || input.sealed, options);
}

}  // namespace tokenfeed
