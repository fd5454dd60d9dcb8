#include "core/feed/batch_options.h"

namespace tokenfeed {

Layout::KeepDecision BatchOptions::WhatToKeep(const Outline& outline) const {
  Layout::KeepDecision decision = layout->WhatToKeep(outline);
  if (!skip_unlabelled || decision.has_label || !decision.verdict.reason.empty()) return decision;
  return {{.length = decision.verdict.length,
           .reason = "none of the tokens that it keeps has a label"}};
}

bool BatchOptions::HasRoom(const Extent& batch, const Extent& row) const {
  if (batch.rows == 0) return true;
  if (batch.rows >= batch_size) return false;
  return max_batch_tokens == 0 ||
         SaturatingMultiply(parts, layout->Positions(batch + row)) <= max_batch_tokens;
}

}  // namespace tokenfeed
