#include "server/commands/escapes.h"

#include <algorithm>
#include <clocale>
#include <cwchar>

#include "absl/strings/str_format.h"

#include "core/text/unicode.h"
#include "core/text/utf8.h"

namespace tokenfeed::commands {
namespace {

bool IsControl(char32_t code) { return code < 0x20 || (code >= 0x7F && code < 0xA0); }

// A character's width in columns, or a negative number if that is unknown. It uses a UTF-8 locale,
// since the output is UTF-8 whatever the user's locale is.
int CharWidth(char32_t code) {
  static auto* const kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const before = uselocale(kUtf8);
  const int width = wcwidth(static_cast<wchar_t>(code));
  uselocale(before);
  return width;
}

bool IsVisible(char32_t code) {
  using enum unicode::Property;
  // Terminals disagree on the width that a variation selector gives to its character.
  const bool selects = (code >= 0xFE00 && code <= 0xFE0F) || code >= 0xE0100;
  return code == ' ' || (unicode::Is(kLetter | kMark | kNumber | kPunctuation | kSymbol, code) &&
                         !selects && CharWidth(code) >= 0);
}

// Uses JSON's escapes, and \UXXXXXXXX above U+FFFF. That is not JSON, but AppendJsonString never
// escapes such a character.
void AppendEscape(char32_t code, std::string& out) {
  constexpr std::u32string_view kShort = U"\n\r\t\\\"";
  if (const size_t index = kShort.find(code); index != std::u32string_view::npos) {
    out += {'\\', "nrt\\\""[index]};
  } else if (code <= 0xFFFF) {
    absl::StrAppendFormat(&out, "\\u%04x", uint32_t{code});
  } else {
    absl::StrAppendFormat(&out, "\\U%08x", uint32_t{code});
  }
}

template <typename Keep>
void AppendEscaped(std::string_view text, Keep keep, std::string& out) {
  size_t kept = 0;
  for (size_t position = 0; position < text.size();) {
    const auto [code, size] = utf8::CharAt(text, position);
    if (!keep(code)) {
      out += text.substr(kept, position - kept);
      AppendEscape(code, out);
      kept = position + size;
    }
    position += size;
  }
  out += text.substr(kept);
}

template <typename Keep>
std::string Escaped(std::string_view bytes, Keep keep) {
  std::string text;
  std::string out;
  utf8::AppendLossy(bytes, text);
  AppendEscaped(text, keep, out);
  return out;
}

struct Prefix {
  size_t bytes = 0;
  size_t width = 0;
};

Prefix LongestWithin(size_t width, std::string_view text) {
  Prefix prefix;
  while (prefix.bytes < text.size()) {
    const auto [code, size] = utf8::CharAt(text, prefix.bytes);
    const size_t wider = prefix.width + std::max(CharWidth(code), 0);
    if (wider > width) break;
    prefix = {prefix.bytes + size, wider};
  }
  return prefix;
}

}  // namespace

std::string WithoutControls(std::string_view bytes) {
  return Escaped(bytes,
                 [](char32_t code) { return !IsControl(code) || code == '\n' || code == '\t'; });
}

std::string Visible(std::string_view bytes) {
  const std::string text =
      Escaped(bytes, [](char32_t code) { return code != '\\' && IsVisible(code); });
  // A mark with nothing before it would join whatever is drawn there.
  const bool bare = !text.empty() && unicode::Is(unicode::kMark, utf8::CharAt(text, 0).code);
  return bare ? "◌" + text : text;
}

size_t WidthOf(std::string_view text) { return LongestWithin(SIZE_MAX, text).width; }

std::string CutTo(size_t width, std::string_view text) {
  if (LongestWithin(width, text).bytes == text.size()) return std::string(text);
  return std::string(text.substr(0, LongestWithin(width - 1, text).bytes)) + "…";
}

void AppendJsonString(std::string_view text, std::string& out) {
  const auto keep = [](char32_t code) {
    return !IsControl(code) && code != '"' && code != '\\' && code != 0x2028 && code != 0x2029;
  };
  out += '"';
  AppendEscaped(text, keep, out);
  out += '"';
}

}  // namespace tokenfeed::commands
