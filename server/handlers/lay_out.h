#pragma once

#include "absl/status/statusor.h"

#include "core/base/executor.h"
#include "core/feed/batcher.h"
#include "server/messages/responses.h"
#include "server/runtime/metrics.h"

namespace tokenfeed::server {

// Makes the tensors of a stream's batch, and counts it unless it is a filler.
absl::StatusOr<NumberedBatch> LayOut(const BatchPlan& plan, PlannedBatch batch, bool filler,
                                     const TokenizerMetrics& metrics, Executor& executor);

}  // namespace tokenfeed::server
