#pragma once

#include <cstdint>

#include "absl/status/statusor.h"

#include "core/base/executor.h"
#include "core/dataset/row_reader.h"
#include "server/messages/responses.h"
#include "server/runtime/metrics.h"

namespace tokenfeed::server {

// What LayOut copies into a NumberedBatch besides the rows.
struct BatchHeader {
  uint64_t index = 0;
  bool is_group = false;
  bool is_filler = false;
};

// Makes the tensors of a stream's batch, and adds it to the metrics unless it is a filler.
absl::StatusOr<NumberedBatch> LayOut(const Layout& layout, RecordRows rows, BatchHeader header,
                                     const TokenizerMetrics& metrics, Executor& executor);

}  // namespace tokenfeed::server
