// Python's two ways to fill in a string. Each throws Failure for a pattern that is wrong or is not
// supported.

#pragma once

#include "core/chat/jinja/arguments.h"
#include "core/chat/jinja/runtime.h"
#include "core/chat/jinja/value.h"

namespace tokenfeed::jinja {

// `pattern % values`.
Value Interpolate(Runtime& runtime, const Value& pattern, const Value& values);

// `pattern.format(arguments)`.
Value Format(Runtime& runtime, const Value& pattern, const Arguments& arguments);

}  // namespace tokenfeed::jinja
