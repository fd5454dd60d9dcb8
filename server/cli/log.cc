#include "server/cli/log.h"

#include <google/protobuf/util/json_util.h>
#include <google/protobuf/wrappers.pb.h>
#include <grpc/support/log.h>

#include <array>
#include <atomic>
#include <ctime>
#include <memory>
#include <string>

#include "spdlog/logger.h"
#include "spdlog/sinks/stdout_color_sinks.h"

#include "core/text/utf8.h"

namespace tokenfeed::server {
namespace {

LogFormat log_format = LogFormat::kText;
void (*on_listener_lost)() = nullptr;

std::string JsonString(std::string_view text) {
  google::protobuf::StringValue value;
  utf8::AppendLossy(text, *value.mutable_value());
  std::string json;
  return google::protobuf::util::MessageToJsonString(value, &json).ok() ? json : "null";
}

// gRPC logs each failed handshake, so a client could fill the disk.
void LogForGrpc(gpr_log_func_args* entry) {
  constexpr int kMaxLinesASecond = 10;
  static std::atomic<std::time_t> second;
  static std::atomic<int> lines;
  if (const std::time_t now = std::time(nullptr); second.exchange(now) != now) lines = 0;
  if (++lines <= kMaxLinesASecond) Log(Severity::kWarning, std::string("gRPC: ") + entry->message);
  if (std::string_view(entry->message).starts_with("Failed accept4")) on_listener_lost();
}

}  // namespace

void StartLogging(LogFormat format, void (*listener_lost)()) {
  on_listener_lost = listener_lost;
  log_format = format;
  gpr_set_log_function(LogForGrpc);
}

void Log(Severity severity, std::string_view message) {
  static constexpr std::array kLevels = {spdlog::level::info, spdlog::level::warn,
                                         spdlog::level::err};
  static const bool json = log_format == LogFormat::kJson;
  // Never destroyed, as gRPC's threads outlive main.
  static spdlog::logger* const logger = [] {
    auto* made =
        new spdlog::logger("tokenfeed", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
    made->set_pattern(json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})"
                           : "%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v",
                      spdlog::pattern_time_type::utc);
    return made;
  }();
  const std::string line = json ? JsonString(message) : std::string(message);
  logger->log(kLevels[static_cast<size_t>(severity)], spdlog::string_view_t(line));
}

}  // namespace tokenfeed::server
