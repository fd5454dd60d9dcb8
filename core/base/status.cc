#include "core/base/status.h"

#include <algorithm>

#include "absl/strings/escaping.h"

namespace tokenfeed {

absl::Status WithContext(std::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  return Error(status.code(), "%s: %s", context, status.message());
}

std::string Quoted(std::string_view text) {
  constexpr size_t kMaxBytes = 80;
  size_t size = std::min(text.size(), kMaxBytes);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  return SafeFormat("\"%s\"%s", absl::Utf8SafeCHexEscape(std::string(text.substr(0, size))),
                    size < text.size() ? "..." : "");
}

}  // namespace tokenfeed
