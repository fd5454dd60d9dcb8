#pragma once

#include <span>

#include "core/chat/jinja/runtime.h"
#include "core/chat/jinja/syntax.h"
#include "core/chat/jinja/text.h"

namespace tokenfeed::jinja {

// Runs a bound program, with `globals` as the values of Program::globals. Owners in the output are
// provisional; see Ownership::Resolve. Throws Failure. The message of a mistake names its line.
void Interpret(const Program& program, std::span<const Value> globals, TextWriter& out);

}  // namespace tokenfeed::jinja
