#pragma once

#include <string>
#include <string_view>

#include "core/base/status.h"
#include "core/text/pattern.h"

namespace tokenfeed {

// `text` with each match in angle brackets.
inline absl::StatusOr<std::string> MarkMatches(const Pattern& pattern, std::string_view text) {
  std::string marked;
  uint32_t copied = 0;
  TF_RETURN_IF_ERROR(pattern.ForEachMatch(text, [&](Span match) {
    marked.append(Span{copied, match.start}.In(text)).append("<").append(match.In(text)) += '>';
    copied = match.end;
  }));
  return marked.append(text.substr(copied));
}

}  // namespace tokenfeed
