#include "core/formats/json_number.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

namespace tokenfeed {
namespace {

constexpr int64_t kLargestPower = 308;

// The double nearest to ten to the `power`, which std::pow does not promise.
double PowerOfTen(int64_t power) {
  static const auto powers = [] {
    std::array<double, kLargestPower + 1> table{};
    for (size_t i = 0; i < table.size(); ++i) {
      const std::string text = "1e" + std::to_string(i);
      std::from_chars(text.data(), text.data() + text.size(), table[i]);
    }
    return table;
  }();
  return powers[power];
}

bool TakeOneOf(std::string_view characters, std::string_view& text) {
  if (text.empty() || characters.find(text.front()) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

std::string_view TakeDigits(std::string_view& text) {
  const auto* end = std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; });
  const std::string_view digits(text.begin(), end);
  text.remove_prefix(digits.size());
  return digits;
}

// Appends digits to `number` until one does not fit, and returns how many did.
int64_t AppendDigits(std::string_view digits, uint64_t& number) {
  int64_t count = 0;
  for (const char digit : digits) {
    if (number > (UINT64_MAX - (digit - '0')) / 10) break;
    number = 10 * number + (digit - '0');
    ++count;
  }
  return count;
}

double Scale(double value, int64_t power) {
  while (power < -kLargestPower && value != 0) {
    value /= PowerOfTen(kLargestPower);
    power += kLargestPower;
  }
  if (value == 0) return 0;
  if (power > kLargestPower) return HUGE_VAL;
  return power < 0 ? value / PowerOfTen(-power) : value * PowerOfTen(power);
}

}  // namespace

std::optional<uint64_t> ParseWholeNumber(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

std::optional<double> ParseJsonNumber(std::string_view text) {
  const bool negative = TakeOneOf("-", text);
  const std::string_view whole = TakeDigits(text);
  if (whole.empty()) return std::nullopt;
  uint64_t significand = 0;
  int64_t power = std::ssize(whole) - AppendDigits(whole, significand);

  if (TakeOneOf(".", text)) {
    const std::string_view fraction = TakeDigits(text);
    if (fraction.empty()) return std::nullopt;
    power -= AppendDigits(fraction, significand);
  }
  if (TakeOneOf("eE", text)) {
    const int64_t sign = text.starts_with('-') ? -1 : 1;
    TakeOneOf("+-", text);
    const std::string_view digits = TakeDigits(text);
    if (digits.empty()) return std::nullopt;
    uint64_t exponent = 0;
    AppendDigits(digits, exponent);
    power += sign * static_cast<int64_t>(std::min<uint64_t>(exponent, INT32_MAX));
  }

  const double value = Scale(static_cast<double>(significand), power);
  if (!text.empty() || std::isinf(value)) return std::nullopt;
  return negative ? -value : value;
}

}  // namespace tokenfeed
