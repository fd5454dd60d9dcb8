// Escaping untrusted text, so that it cannot control a terminal or break a table or a line of JSON.

#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tokenfeed::commands {

// Makes any bytes safe for a terminal. Control characters other than line feed and tab become
// escapes such as \u001b, and invalid UTF-8 becomes U+FFFD.
std::string WithoutControls(std::string_view bytes);

// Makes any bytes safe for a table's cell. As WithoutControls, but it also escapes line feeds,
// tabs, backslashes, and every character but the space that is invisible or has no known width.
std::string Visible(std::string_view bytes);

// The columns that `text`, a result of Visible, takes in a terminal.
size_t WidthOf(std::string_view text);

// Cuts `text`, a result of Visible, to at most `width` columns, ending it with an ellipsis if it
// was cut. `width` must be positive.
std::string CutTo(size_t width, std::string_view text);

// Appends valid UTF-8 as a JSON string that has no control character or line separator in it.
void AppendJsonString(std::string_view text, std::string& out);

}  // namespace tokenfeed::commands
