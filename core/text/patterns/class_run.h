#pragma once

#include <memory>
#include <string_view>

#include "core/text/pattern.h"

namespace tokenfeed {

// A scanner for a valid regular expression that is one character or class, alone or repeated
// greedily at least once, such as `\s+`, ` {2,}` or `[\t\n]`. Null for any other.
std::unique_ptr<const Pattern> CompileClassRun(std::string_view source);

}  // namespace tokenfeed
