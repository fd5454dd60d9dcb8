#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace tokenfeed::server {

// What callers may ask for. Each check fails with RESOURCE_EXHAUSTED, naming the flag that sets the
// limit.
struct Limits {
  // The largest size of a Protocol Buffers message, and so the highest limit on a request or a
  // reply.
  static constexpr uint64_t kMaxMessageBytes = INT32_MAX;

  uint64_t max_request_bytes = uint64_t{64} << 20;
  uint64_t max_inputs = 1'000'000;
  uint64_t max_reply_bytes = uint64_t{256} << 20;
  // The most tokens that one StreamBatches call may hold back in order to make fuller rows.
  uint64_t max_held_tokens = uint64_t{1} << 25;
  bool allow_request_templates = false;

  // These limits apply to all calls together. Ledger enforces them.
  uint64_t max_memory = uint64_t{1} << 50;
  uint64_t max_inflight_bytes = uint64_t{512} << 20;
  uint64_t max_streams = 16384;
  absl::Duration stall_timeout = absl::Seconds(10);

  // The defaults of `max_inflight_bytes` and `max_streams`, scaled down to fit in `max_memory`.
  uint64_t DefaultInflightBytes() const;
  uint64_t DefaultStreams() const;

  absl::Status CheckRequest(uint64_t bytes) const;
  absl::Status CheckInputs(uint64_t count) const;
  absl::Status CheckReply(uint64_t bytes) const;
};

}  // namespace tokenfeed::server
