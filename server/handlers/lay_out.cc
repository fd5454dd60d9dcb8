#include "server/handlers/lay_out.h"

#include <utility>

#include "core/base/status.h"
#include "server/handlers/row_metrics.h"

namespace tokenfeed::server {

absl::StatusOr<NumberedBatch> LayOut(const BatchPlan& plan, PlannedBatch batch, bool filler,
                                     const TokenizerMetrics& metrics, Executor& executor) {
  NumberedBatch numbered{.index = batch.index, .filler = filler};
  if (const auto* packer = std::get_if<Packer>(&plan.layout)) {
    if (!filler) CountPadding(batch.extent, *packer, metrics);
    TF_ASSIGN_OR_RETURN(numbered.layout, packer->Write(std::move(batch.rows), executor));
    return numbered;
  }
  const auto& collator = std::get<Collator>(plan.layout);
  if (!filler) {
    CountWindows(batch.rows.excerpts, collator, metrics);
    CountPadding(batch.extent, collator, metrics);
  }
  TF_ASSIGN_OR_RETURN(numbered.layout, collator.Collate(std::move(batch.rows.excerpts), executor));
  return numbered;
}

}  // namespace tokenfeed::server
