#include "core/chat/jinja/numbers.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"

#include "core/chat/jinja/failure.h"
#include "core/chat/jinja/strings.h"

namespace tokenfeed::jinja {
namespace {

constexpr std::string_view kDigits = "0123456789abcdefghijklmnopqrstuvwxyz";

// In small letters, and without the white space around it or underscores between its digits.
// Nothing for a text that is too long to be a number, as in Python.
std::optional<std::string> Tidy(std::string_view text) {
  constexpr size_t kMostDigits = 4300;
  text = StripStart(StripEnd(text));
  if (text.size() > kMostDigits) return std::nullopt;
  std::string tidy;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool joins = text[i] == '_' && i > 0 && i + 1 < text.size() &&
                       absl::ascii_isalnum(text[i - 1]) && absl::ascii_isalnum(text[i + 1]);
    if (!joins) tidy += absl::ascii_tolower(text[i]);
  }
  return tidy;
}

}  // namespace

std::string SpellInteger(Int number, int base) {
  std::string digits;
  for (Int rest = number; digits.empty() || rest != 0; rest /= base) {
    digits += kDigits[std::abs(static_cast<int>(rest % base))];
  }
  if (number < 0) digits += '-';
  std::ranges::reverse(digits);
  return digits;
}

std::string SpellFloat(double number) {
  if (std::isnan(number)) return "nan";
  const double size = std::abs(number);
  const bool fixed = size == 0 || (size >= 1e-4 && size < 1e16);
  std::array<char, 32> buffer;
  const auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number, format).ptr);
  return fixed && text.find('.') == std::string::npos ? text + ".0" : text;
}

std::optional<Int> ParseInteger(std::string_view text, int base) {
  const std::string tidy = Tidy(text).value_or("");
  std::string_view digits = tidy;
  const int sign = digits.starts_with('-') ? -1 : 1;
  if (digits.starts_with('-') || digits.starts_with('+')) digits.remove_prefix(1);
  for (const auto& [prefix, its_base] : {std::pair{"0x", 16}, {"0o", 8}, {"0b", 2}}) {
    if (digits.starts_with(prefix) && (base == 0 || base == its_base)) {
      digits.remove_prefix(2);
      base = its_base;
    }
  }
  if (base == 0) base = 10;
  if (digits.empty() || base < 2 || base > 36 ||
      digits.find_first_not_of(kDigits.substr(0, base)) != std::string_view::npos) {
    return std::nullopt;
  }
  Int number = 0;
  for (const char digit : digits) {
    if (__builtin_mul_overflow(number, Int{base}, &number) ||
        __builtin_add_overflow(number, sign * static_cast<Int>(kDigits.find(digit)), &number)) {
      Fail("the integer %s needs more than 128 bits, which is not supported", Quoted(text));
    }
  }
  return number;
}

std::optional<double> ParseFloat(std::string_view text) {
  const std::string tidy = Tidy(text).value_or("");
  double number = 0;
  // Abseil also takes hexadecimal floats and "nan(...)".
  if (tidy.find_first_of("x(") != std::string::npos || !absl::SimpleAtod(tidy, &number)) {
    return std::nullopt;
  }
  return number;
}

}  // namespace tokenfeed::jinja
