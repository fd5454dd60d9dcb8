#pragma once

#include <string_view>

#include "core/chat/jinja/syntax.h"

namespace tokenfeed::jinja {

// Fills an empty program from valid UTF-8, all but the places of its variables. Throws Failure,
// naming the line.
void Parse(std::string_view source, Program& program);

}  // namespace tokenfeed::jinja
