#pragma once

#include "core/chat/jinja/syntax.h"

namespace tokenfeed::jinja {

// Gives every variable its place, so that rendering looks up no name.
//
// A loop's iteration, a macro and every other block but `if` is a scope. What a scope assigns is
// its own variable, which starts with the value that the name has outside. One exception is kept
// from Jinja: a variable that the scope sets for certain before it reads it, and that no outer
// scope mentions, starts undefined. That shows in an inner scope which runs before the assignment.
//
// Throws Failure for a misplaced `break`, or for an unknown filter or test outside any `if`.
void BindNames(Program& program);

}  // namespace tokenfeed::jinja
