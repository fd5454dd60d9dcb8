#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"

#include "core/text/pattern.h"

namespace tokenfeed {

// Any regular expression, run by Oniguruma. A search of one text may take a second of CPU time and
// a microsecond more for each byte, which is some twenty times what the usual patterns need. It
// passes checkpoints, and reserves the memory that it needs beyond a megabyte.
absl::StatusOr<std::unique_ptr<const Pattern>> CompileRegex(std::string_view source);

}  // namespace tokenfeed
