#pragma once

#include <string_view>

namespace tokenfeed::server {

enum class Severity { kInfo, kWarning, kError };
enum class LogFormat { kText, kJson };

// Sets the format, which is text until then, and has gRPC log through Log. Call it before any other
// thread exists.
// Once gRPC fails to accept a connection, as when descriptors run out, it never listens again, and
// tells only its log. `listener_lost` is then called, on any thread.
void StartLogging(LogFormat format, void (*listener_lost)());

// Writes a line to standard error. Text from a request never belongs in it. Thread-safe.
void Log(Severity severity, std::string_view message);

}  // namespace tokenfeed::server
