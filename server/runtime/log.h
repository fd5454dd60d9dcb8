#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tokenfeed::server {

enum class Severity { kInfo, kWarning, kError };
enum class LogFormat { kText, kJson };

// The format is text unless this is called before the first Log, and before any other thread
// exists.
void SetLogFormat(LogFormat format);

// Writes OneLine(message) to standard error. Text from a request never belongs in it. Thread-safe.
void Log(Severity severity, std::string_view message);

inline constexpr size_t kMaxLogMessageBytes = 4096;

// `bytes` as valid UTF-8 that can neither start a new line nor command a terminal. Each byte of a
// control character, of U+2028 or U+2029, or of invalid UTF-8 is escaped: a line feed is \x0a. A
// result that would exceed kMaxLogMessageBytes is cut to that, and ends in "...".
std::string OneLine(std::string_view bytes);

}  // namespace tokenfeed::server
