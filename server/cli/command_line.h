#pragma once

namespace tokenfeed::server {

// Runs the `tokenfeed` program and returns its exit code: 0, 1 for a failure, or 2 for bad usage.
int RunCommandLine(int argc, const char* const* argv);

}  // namespace tokenfeed::server
