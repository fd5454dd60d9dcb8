#include "server/calls/call_log.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"

#include "core/base/status.h"
#include "server/runtime/log.h"

namespace tokenfeed::server {

std::string_view RequestIdIn(std::string_view header) {
  constexpr size_t kMaxBytes = 256;
  return header.size() <= kMaxBytes && std::ranges::all_of(header, absl::ascii_isprint) ? header
                                                                                        : "";
}

std::string_view TraceIdIn(std::string_view traceparent) {
  constexpr size_t kStart = 3;  // After the version, as in "00-".
  constexpr size_t kDigits = 32;
  if (traceparent.size() <= kStart + kDigits) return "";
  const std::string_view id = traceparent.substr(kStart, kDigits);
  const bool is_framed = traceparent[kStart - 1] == '-' && traceparent[kStart + kDigits] == '-';
  return is_framed && std::ranges::all_of(id, absl::ascii_isxdigit) ? id : "";
}

void CallLog::Write(const Entry& entry) {
  uint64_t left_out = 0;
  {
    const absl::Time now = absl::Now();
    const std::scoped_lock lock(mutex_);
    if (now - second_ >= absl::Seconds(1)) {
      second_ = now;
      lines_ = 0;
    }
    if (++lines_ > kMostLinesPerSecond) {
      ++left_out_;
      return;
    }
    left_out = std::exchange(left_out_, 0);
  }
  const auto text = [](const char* key, std::string_view value) {
    if (value.empty()) return std::string();
    const std::string escaped =
        absl::StrReplaceAll(std::string(value), {{"\\", "\\\\"}, {"\"", "\\\""}});
    return absl::StrFormat(" %s=\"%s\"", key, escaped);
  };
  std::string line = absl::StrFormat(
      "%s call: method=%s code=%s%s received_bytes=%d sent_bytes=%d seconds=%.6f "
      "wait_seconds=%.6f%s%s%s",
      entry.code == absl::StatusCode::kOk ? "slow" : "failed", entry.method,
      absl::StatusCodeToString(entry.code), text("tokenizer", entry.tokenizer),
      entry.received_bytes, entry.sent_bytes, absl::ToDoubleSeconds(entry.duration),
      absl::ToDoubleSeconds(entry.wait), text("peer", entry.peer),
      text("request_id", entry.request_id), text("trace_id", entry.trace_id));
  if (left_out > 0) absl::StrAppendFormat(&line, " calls_not_logged=%d", left_out);
  Log(Severity::kWarning, line);
}

}  // namespace tokenfeed::server
