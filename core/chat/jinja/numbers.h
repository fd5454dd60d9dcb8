// Numbers to text and back, as Python spells them.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/chat/jinja/value.h"

namespace tokenfeed::jinja {

std::string SpellInteger(Int number, int base = 10);

// The shortest spelling that reads back as the same number, such as 2.0, 1e-07 or inf.
std::string SpellFloat(double number);

// Python's int(text, base) and float(text), for ASCII digits. Nothing if the text is no number.
// With base 0, a prefix such as 0x tells the base. Throws Failure for an integer that is too large.
std::optional<Int> ParseInteger(std::string_view text, int base);
std::optional<double> ParseFloat(std::string_view text);

}  // namespace tokenfeed::jinja
