// The filters that work on numbers, or on a value of any type.

#include <array>
#include <cmath>

#include "core/chat/jinja/access.h"
#include "core/chat/jinja/builtins/builtins.h"
#include "core/chat/jinja/json_writer.h"
#include "core/chat/jinja/numbers.h"
#include "core/chat/jinja/operators.h"
#include "core/chat/jinja/sequence.h"

namespace tokenfeed::jinja {
namespace {

Value Default(Runtime& /*runtime*/, const Value& subject, const Arguments& arguments) {
  const auto [fallback, if_false] = arguments.Bind("default_value", "boolean");
  const bool missing = subject.is(Kind::kUndefined) || (IsTrue(if_false) && !IsTrue(subject));
  return missing ? fallback.value_or(Value::Text("")) : subject;
}

Value Attribute(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [name] = arguments.Bind<1>("name");
  return GetOwnAttribute(runtime, subject, AsText(*name));
}

Value Json(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [ensure_ascii, indent, separators, sort_keys] =
      arguments.Bind("ensure_ascii", "indent", "separators", "sort_keys");
  JsonStyle style{.ensure_ascii = IsTrue(ensure_ascii), .sort_keys = IsTrue(sort_keys)};
  if (IsGiven(indent) && !subject.is(Kind::kText)) {
    style.indent = indent->is(Kind::kText) ? *indent : Multiply(runtime, Value::Text(" "), *indent);
    style.item_separator = Value::Text(",");
  }
  if (IsGiven(separators)) {
    const std::span<const Value> both = Collect(runtime, *separators).items();
    if (both.size() != 2) Fail("tojson takes two separators, not %d", both.size());
    style.item_separator = Value::Text(AsText(both[0]));
    style.key_separator = Value::Text(AsText(both[1]));
  }
  return ToJson(runtime, subject, style);
}

std::optional<double> AsFloat(Runtime& runtime, const Value& value) {
  RequireDefined(value);
  if (value.is_number()) return value.number();
  if (!value.is(Kind::kText)) return std::nullopt;
  runtime.Spend(value.size);
  return ParseFloat(value.text());
}

Value ToFloat(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [fallback] = arguments.Bind("default");
  const std::optional<double> number = AsFloat(runtime, subject);
  return number ? Value::Float(*number) : fallback.value_or(Value::Float(0));
}

Value ToInteger(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [fallback, base] = arguments.Bind("default", "base");
  if (subject.is_integral()) return Positive(subject);
  const std::optional<double> number = AsFloat(runtime, subject);
  if (subject.is(Kind::kText)) {
    const int radix = base ? static_cast<int>(std::clamp<int64_t>(AsIndex(*base), -1, 37)) : 10;
    if (const auto integer = ParseInteger(subject.text(), radix)) return Value::Integer(*integer);
  }
  const bool fits =
      number && (subject.is(Kind::kFloat) ? !std::isnan(*number) : std::isfinite(*number));
  return fits ? Value::Integer(Truncate(*number)) : fallback.value_or(Value::Integer(0));
}

Value Absolute(Runtime& /*runtime*/, const Value& subject, const Arguments& arguments) {
  arguments.RequireNone();
  const Value number = Positive(subject);
  return std::signbit(number.number()) ? Negative(number) : number;
}

// To the nearest, and to the even one in a tie.
Value RoundToNearest(Runtime& runtime, const Value& number, int64_t places) {
  if (places < 0) Fail("rounding to a negative precision is not supported");
  constexpr int64_t kAllPlaces = 400;
  if (!number.is(Kind::kFloat) || places > kAllPlaces) return number;
  const std::string rounded = SafeFormat("%.*f", static_cast<int>(places), number.real);
  runtime.Spend(rounded.size());
  return Value::Float(*ParseFloat(rounded));
}

Value Round(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [precision, given_method] = arguments.Bind("precision", "method");
  const Value places = precision.value_or(Value::Integer(0));
  const std::string_view method = given_method ? AsText(*given_method) : "common";
  if (method == "common") return RoundToNearest(runtime, Positive(subject), AsIndex(places));
  if (method != "ceil" && method != "floor") Fail("round has no method %s", Quoted(method));
  const Value scale = Power(runtime, Value::Integer(10), places);
  const double scaled = Multiply(runtime, Positive(subject), scale).number();
  const Int whole = Truncate(method == "ceil" ? std::ceil(scaled) : std::floor(scaled));
  return Divide(runtime, Value::Integer(whole), scale);
}

constexpr auto kValueFilters = std::to_array<NamedBuiltin>({
    {"abs", Absolute},
    {"attr", Attribute},
    {"d", Default},
    {"default", Default},
    {"float", ToFloat},
    {"int", ToInteger},
    {"round", Round},
    {"tojson", Json},
});

}  // namespace

std::span<const NamedBuiltin> ValueFilters() { return kValueFilters; }

}  // namespace tokenfeed::jinja
