#include "server/runtime/log.h"

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "spdlog/logger.h"
#include "spdlog/sinks/stdout_color_sinks.h"

#include "core/text/utf8.h"

namespace tokenfeed::server {
namespace {

LogFormat log_format = LogFormat::kText;

bool NeedsEscape(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || code == 0x2028 || code == 0x2029;
}

}  // namespace

void SetLogFormat(LogFormat format) { log_format = format; }

std::string OneLine(std::string_view bytes) {
  std::string line;
  while (!bytes.empty() && line.size() <= kMaxLogMessageBytes) {
    const std::string_view first = bytes.substr(0, utf8::SizeOf(bytes.front()));
    if (utf8::IsValid(first) && !NeedsEscape(utf8::CharAt(first, 0).code)) {
      line += first;
      bytes.remove_prefix(first.size());
    } else {
      // The character's other bytes are invalid without this one, and so are escaped in turn.
      absl::StrAppendFormat(&line, "\\x%02x", static_cast<uint8_t>(bytes.front()));
      bytes.remove_prefix(1);
    }
  }
  if (line.size() > kMaxLogMessageBytes) {
    constexpr std::string_view kCut = "...";
    line.resize(utf8::Floor(line, kMaxLogMessageBytes - kCut.size()));
    line += kCut;
  }
  return line;
}

void Log(Severity severity, std::string_view message) {
  static constexpr std::array kLevels = {spdlog::level::info, spdlog::level::warn,
                                         spdlog::level::err};
  static const bool json = log_format == LogFormat::kJson;
  // Never destroyed, as gRPC's threads outlive main.
  static spdlog::logger* const logger = [] {
    auto* made =
        new spdlog::logger("tokenfeed", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
    made->set_pattern(json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":"%v"})"
                           : "%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v",
                      spdlog::pattern_time_type::utc);
    return made;
  }();
  std::string line = OneLine(message);
  // With no control characters left, these two are all that a JSON string must escape.
  if (json) absl::StrReplaceAll({{R"(\)", R"(\\)"}, {R"(")", R"(\")"}}, &line);
  logger->log(kLevels[static_cast<size_t>(severity)], spdlog::string_view_t(line));
}

}  // namespace tokenfeed::server
