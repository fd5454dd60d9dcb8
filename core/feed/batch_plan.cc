#include "core/feed/batch_plan.h"

namespace tokenfeed {

Layout::Judgement BatchPlan::Judge(const Outline& outline) const {
  Layout::Judgement judgement = layout->Judge(outline);
  if (!skip_unlabelled || judgement.has_label || !judgement.verdict.reason.empty())
    return judgement;
  return {{.length = judgement.verdict.length,
           .reason = "none of the tokens that it keeps has a label"}};
}

bool BatchPlan::HasRoom(const Extent& batch, const Extent& row) const {
  if (batch.rows == 0) return true;
  if (batch.rows >= batch_size) return false;
  return max_batch_tokens == 0 ||
         SaturatingMultiply(parts, layout->Positions(batch + row)) <= max_batch_tokens;
}

}  // namespace tokenfeed
