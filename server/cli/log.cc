#include "server/cli/log.h"

#include <array>
#include <memory>

#include "spdlog/logger.h"
#include "spdlog/sinks/stdout_color_sinks.h"

namespace tokenfeed::server {

void Log(Severity severity, std::string_view message) {
  static constexpr std::array kLevels = {spdlog::level::info, spdlog::level::warn,
                                         spdlog::level::err};
  static const std::shared_ptr<spdlog::logger> logger = [] {
    auto made = spdlog::stderr_color_mt("tokenfeed");
    made->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  logger->log(kLevels[static_cast<size_t>(severity)],
              spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace tokenfeed::server
