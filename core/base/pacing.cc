#include "core/base/pacing.h"

namespace tokenfeed {

void PacedAppend(std::string& text, std::string_view more) {
  const auto append_in_parts = [](std::string& to, std::string_view from) {
    ForEachPart(from.size(),
                [&](size_t first, size_t end) { to += from.substr(first, end - first); });
  };
  const size_t size = text.size() + more.size();
  if (size > text.capacity() && size > kPartSize) {
    std::string larger;
    larger.reserve(std::max(size, 2 * text.capacity()));
    append_in_parts(larger, text);
    text = std::move(larger);
  }
  append_in_parts(text, more);
}

size_t PacedFind(std::string_view text, std::string_view pattern, size_t from) {
  for (; from <= text.size(); from += kPartSize) {
    const size_t found = text.substr(0, from + kPartSize + pattern.size()).find(pattern, from);
    if (found != std::string_view::npos) return found;
    Checkpoint();
  }
  return std::string_view::npos;
}

}  // namespace tokenfeed
