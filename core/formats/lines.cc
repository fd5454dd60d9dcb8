#include "core/formats/lines.h"

#include <algorithm>

#include "core/base/status.h"
#include "core/text/utf8.h"

namespace tokenfeed {

absl::Status ForEachLine(std::string_view text,
                         absl::FunctionRef<absl::Status(std::string_view)> visit) {
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  for (size_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find(line_end));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    const absl::Status status =
        utf8::IsValid(line) ? visit(line) : InvalidArgument("not valid UTF-8");
    if (!status.ok()) return WithContext(absl::StrFormat("line %d", number), status);
  }
  return absl::OkStatus();
}

}  // namespace tokenfeed
