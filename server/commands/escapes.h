// Writing anyone's text so that it stays text.

#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tokenfeed::commands {

// For a terminal, from any bytes: control characters but line feeds and tabs become escapes.
std::string WithoutControls(std::string_view bytes);

// For a table, from any bytes: so do those two, backslashes, and all that is invisible or has no
// known width, but the space.
std::string Visible(std::string_view bytes);

// The columns that visible text takes in a terminal.
size_t WidthOf(std::string_view text);

// Visible text, cut with an ellipsis to at most `width` columns, which is positive.
std::string CutTo(size_t width, std::string_view text);

// Appends valid UTF-8 as a JSON string that has no control character or line separator in it.
void AppendJsonString(std::string_view text, std::string& out);

}  // namespace tokenfeed::commands
