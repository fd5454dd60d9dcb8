#pragma once

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace tokenfeed {

// Calls `visit` with each line of a text file, less its LF, CRLF or CR. Blanks at the end of the
// file are left out. A line that is not UTF-8 is INVALID_ARGUMENT. An error ends the walk, and
// names the line.
absl::Status ForEachLine(std::string_view text,
                         absl::FunctionRef<absl::Status(std::string_view)> visit);

}  // namespace tokenfeed
