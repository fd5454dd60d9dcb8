#pragma once

#include <cstdint>
#include <optional>

#include "core/packing/row_plan.h"
#include "core/packing/strategy.h"
#include "core/tokenizer/vocabulary.h"

namespace tokenfeed {

// What becomes of an input that is longer than a row.
enum class OverlongPolicy {
  kSplitUnlessSpoilt,  // kSkip for a pair or an input with a part excluded from loss, else kSplit.
  kSplit,
  kTruncate,
  kSkip,
  kReject,
};

struct PackingOptions {
  uint32_t max_length = 0;  // The length of every row.
  PackingStrategy strategy = PackingStrategy::kDensest;
  OverlongPolicy overlong = OverlongPolicy::kSplitUnlessSpoilt;
  TokenId pad_id = 0;
  // Goes between the sequences of a row.
  std::optional<TokenId> separator_id;
  // If set, this id is appended to each input, unless the input is empty, is sealed, or ends in it
  // already.
  std::optional<TokenId> appended_eos_id;
  uint32_t max_sequences_per_pack = 0;  // 0: no limit.
  uint32_t min_sequence_length = 0;
  uint64_t seed = 0;
  uint32_t first_position = 0;

  RowLimits limits() const {
    return {.capacity = max_length,
            .gap = separator_id ? 1U : 0U,
            .max_sequences = max_sequences_per_pack > 0 ? max_sequences_per_pack : UINT32_MAX};
  }
};

}  // namespace tokenfeed
