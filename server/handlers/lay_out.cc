#include "server/handlers/lay_out.h"

#include <utility>

#include "core/base/status.h"
#include "server/handlers/row_metrics.h"

namespace tokenfeed::server {

absl::StatusOr<NumberedBatch> LayOut(const Layout& layout, RecordRows rows, BatchHeader header,
                                     const TokenizerMetrics& metrics, Executor& executor) {
  NumberedBatch batch{.index = header.index,
                      .is_group = header.is_group,
                      .filler = header.is_filler,
                      .extras = std::move(rows.extras)};
  for (Rows& part : rows.parts) {
    if (!header.is_filler) Count(layout.Count(part), metrics);
    TF_ASSIGN_OR_RETURN(batch.parts.emplace_back(), layout.Write(std::move(part), executor));
  }
  return batch;
}

}  // namespace tokenfeed::server
