#pragma once

namespace tokenfeed::server {

// Runs the `tokenfeed` program and returns its exit code: 0, 1 for a failure, or 2 for bad usage.
// Threads may be left running, so the process must then end without destructors.
int RunCommandLine(int argc, const char* const* argv);

}  // namespace tokenfeed::server
