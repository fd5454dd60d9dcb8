#include "server/transport/library_logs.h"

#include <grpcpp/version_info.h>

#include <atomic>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <string>
#include <string_view>

#include "server/runtime/log.h"

// Both libraries have moved from hooks of their own to Abseil's logging.
#define TOKENFEED_LIBRARIES_USE_ABSL_LOG (GRPC_CPP_VERSION_MINOR >= 65)

#if TOKENFEED_LIBRARIES_USE_ABSL_LOG
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_entry.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#else
#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>
#endif

namespace tokenfeed::server {
namespace {

std::atomic<void (*)()> on_listener_lost;

// gRPC logs each failed handshake, so a client could fill the disk.
bool IsWithinRate() {
  constexpr int kMaxLinesASecond = 10;
  static std::atomic<std::time_t> second;
  static std::atomic<int> lines;
  if (const std::time_t now = std::time(nullptr); second.exchange(now) != now) lines = 0;
  return ++lines <= kMaxLinesASecond;
}

// gRPC ends its complaint about a header with the header's value, which may be a secret.
std::string_view WithoutHeaderValue(std::string_view message) {
  for (const std::string_view label : {" value=", " value:"}) {
    message = message.substr(0, message.find(label));
  }
  return message;
}

void LogForGrpc(std::string_view message) {
  const bool listener_lost =
      message.starts_with("Failed accept4") || message.starts_with("Closing acceptor");
  if (listener_lost || IsWithinRate()) {
    Log(Severity::kWarning, "gRPC: " + std::string(WithoutHeaderValue(message)));
  }
  if (auto* const notify = on_listener_lost.load(); notify && listener_lost) notify();
}

#if TOKENFEED_LIBRARIES_USE_ABSL_LOG

class Sink final : public absl::LogSink {
 public:
  void Send(const absl::LogEntry& entry) override {
    if (entry.log_severity() == absl::LogSeverity::kFatal) {
      Log(Severity::kError, entry.text_message_with_prefix());
    } else if (entry.source_filename().find("google/protobuf/") == std::string_view::npos) {
      LogForGrpc(entry.text_message());
    }
  }
};

void InstallHooks() {
  absl::InitializeLog();  // Until then Abseil writes everything to standard error.
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kInfinity);
  if (!std::getenv("GRPC_VERBOSITY")) absl::SetMinLogLevel(absl::LogSeverityAtLeast::kWarning);
  absl::AddLogSink(new Sink);  // Never destroyed, as gRPC's threads outlive main.
}

#else

void InstallHooks() {
  namespace pb = google::protobuf;
  gpr_set_log_function([](gpr_log_func_args* entry) { LogForGrpc(entry->message); });
  pb::SetLogHandler([](pb::LogLevel level, const char*, int, const std::string& message) {
    if (level == pb::LOGLEVEL_FATAL) Log(Severity::kError, "Protobuf: " + message);
  });
}

#endif

}  // namespace

void CaptureLibraryLogs() {
  static std::once_flag once;
  std::call_once(once, InstallHooks);
}

void OnListenerLost(void (*listener_lost)()) { on_listener_lost = listener_lost; }

}  // namespace tokenfeed::server
