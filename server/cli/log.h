#pragma once

#include <string_view>

namespace tokenfeed::server {

enum class Severity { kInfo, kWarning, kError };

// Writes a line to standard error. Text from a request never belongs in it. Thread-safe.
void Log(Severity severity, std::string_view message);

}  // namespace tokenfeed::server
