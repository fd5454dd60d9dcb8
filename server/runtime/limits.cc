#include "server/runtime/limits.h"

#include <algorithm>

#include "core/base/status.h"

namespace tokenfeed::server {

uint64_t Limits::DefaultInflightBytes() const {
  return std::min(Limits().max_inflight_bytes, max_memory / 2);
}

// Paused streams may take about a third of the memory.
uint64_t Limits::DefaultStreams() const {
  constexpr uint64_t kMemoryPerStream = 64 << 10;
  return std::clamp<uint64_t>(max_memory / kMemoryPerStream, 1024, Limits().max_streams);
}

absl::Status Limits::CheckRequest(uint64_t bytes) const {
  if (bytes <= max_request_bytes) return absl::OkStatus();
  return Error(absl::StatusCode::kResourceExhausted,
               "the request has %d bytes, and --max-request-bytes is %d", bytes, max_request_bytes);
}

absl::Status Limits::CheckInputs(uint64_t count) const {
  if (count <= max_inputs) return absl::OkStatus();
  return Error(absl::StatusCode::kResourceExhausted,
               "the request has more than %d inputs, the limit that --max-inputs sets", max_inputs);
}

absl::Status Limits::CheckReply(uint64_t bytes) const {
  if (bytes <= max_reply_bytes) return absl::OkStatus();
  return Error(absl::StatusCode::kResourceExhausted,
               "the reply needs %d bytes, and --max-reply-bytes is %d", bytes, max_reply_bytes);
}

}  // namespace tokenfeed::server
