// The replies that StreamBatches and ReadDataset share.

#pragma once

#include <utility>

#include "absl/status/statusor.h"

#include "core/feed/batcher.h"
#include "server/handlers/handler.h"
#include "server/messages/batch_writer.h"

namespace tokenfeed::server {

// Lays out and counts `batch`, and writes a response that has it as `field`.
absl::StatusOr<Payload> WriteBatch(int field, const BatchPlan& plan, PlannedBatch batch,
                                   bool filler, const TokenizerMetrics& metrics, const Call& call);

template <typename Event>
Reply EventReply(int field, Event event) {
  return Reply::Of(
      [field, event = std::move(event)](MessageWriter& out) { Write(field, event, out); });
}

}  // namespace tokenfeed::server
