// The log of calls that fail or are slow. It never has a request's text, nor an error's message,
// which may quote that.

#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace tokenfeed::server {

// The value of an x-request-id header if it is fit to be echoed and logged, and otherwise empty.
std::string_view RequestIdIn(std::string_view header);
// The trace id of a W3C traceparent header, or empty if it has none.
std::string_view TraceIdIn(std::string_view traceparent);

// Writes one line to the log for a call, at a limited rate. Thread-safe.
class CallLog {
 public:
  // Lines beyond this many in one second are dropped. The next line that is written says how many,
  // as `calls_not_logged`.
  static constexpr int kMostLinesPerSecond = 100;

  struct Entry {
    std::string_view method;
    absl::StatusCode code = absl::StatusCode::kOk;
    std::string_view tokenizer;
    uint64_t received_bytes = 0;
    uint64_t sent_bytes = 0;
    absl::Duration duration;
    absl::Duration wait;  // The total time spent waiting for workers.
    std::string peer;
    std::string_view request_id;
    std::string_view trace_id;
  };

  explicit CallLog(absl::Duration slow) : slow_(slow) {}

  bool Wants(absl::StatusCode code, absl::Duration time) const {
    return code != absl::StatusCode::kOk || time >= slow_;
  }
  void Write(const Entry& entry);

 private:
  const absl::Duration slow_;
  std::mutex mutex_;
  absl::Time second_;
  int lines_ = 0;  // Lines asked for in the second that began at `second_`.
  uint64_t left_out_ = 0;
};

}  // namespace tokenfeed::server
