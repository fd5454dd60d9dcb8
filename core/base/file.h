// Whole files. An error names the file and the system's reason.

#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tokenfeed {

// The bytes of a file or pipe. More than `max_bytes` is INVALID_ARGUMENT.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, size_t max_bytes);

// Creates or replaces a file, with any folders above it. Other processes see all of the old content
// or all of the new, even after a crash.
absl::Status WriteFileAtomically(const std::filesystem::path& path, std::string_view content);

}  // namespace tokenfeed
