#include "core/chat/jinja/operators.h"

#include <cmath>
#include <utility>

#include "core/chat/jinja/formatting.h"
#include "core/chat/jinja/printing.h"
#include "core/chat/jinja/sequence.h"
#include "core/chat/jinja/text.h"

namespace tokenfeed::jinja {
namespace {

// Fails unless both are numbers, and returns whether both are whole.
bool AreIntegers(std::string_view symbol, const Value& left, const Value& right) {
  if (left.is_number() && right.is_number()) return left.is_integral() && right.is_integral();
  RequireDefined(left);
  RequireDefined(right);
  Fail("%s %s %s is not possible", TypeName(left), symbol, TypeName(right));
}

void CheckOverflow(bool overflowed) {
  if (overflowed) Fail("an integer needs more than 128 bits, which is not supported");
}

Int Product(Int left, Int right) {
  Int product = 0;
  CheckOverflow(__builtin_mul_overflow(left, right, &product));
  return product;
}

void CheckDivisor(const Value& divisor) {
  if (!IsTrue(divisor)) Fail("division by zero");
}

// The quotient, rounded down, and the remainder, which has the divisor's sign.
std::pair<Value, Value> DivideWithRemainder(std::string_view symbol, const Value& left,
                                            const Value& right) {
  const bool whole = AreIntegers(symbol, left, right);
  CheckDivisor(right);
  if (whole) {
    if (right.integer == -1) return {Negative(left), Value::Integer(0)};
    const Int rest = left.integer % right.integer;
    const Int borrow = rest != 0 && (rest < 0) != (right.integer < 0) ? 1 : 0;
    return {Value::Integer(left.integer / right.integer - borrow),
            Value::Integer(rest + borrow * right.integer)};
  }
  const double divisor = right.number();
  double rest = std::fmod(left.number(), divisor);
  double quotient = (left.number() - rest) / divisor;
  if (rest != 0 && (rest < 0) != (divisor < 0)) {
    rest += divisor;
    quotient -= 1;
  }
  // The nearest whole number, and of two the lower.
  quotient = std::floor(quotient) + (quotient - std::floor(quotient) > 0.5 ? 1 : 0);
  return {Value::Float(quotient == 0 ? std::copysign(0.0, left.number() / divisor) : quotient),
          Value::Float(rest == 0 ? std::copysign(0.0, divisor) : rest)};
}

Value Repeat(Runtime& runtime, const Value& sequence, int64_t times) {
  times = sequence.size == 0 ? 0 : std::clamp<int64_t>(times, 0, INT32_MAX);
  if (sequence.is(Kind::kText)) {
    runtime.CheckTextSize(times * sequence.size);
    TextWriter out(runtime);
    while (times-- > 0) out.Append(sequence);
    return out.Finish(sequence.flavor);
  }
  ListWriter out(runtime, times * sequence.size);
  while (times-- > 0) ForEachItem(runtime, sequence, [&](const Value& item) { out.Add(item); });
  return out.Finish(sequence.kind);
}

}  // namespace

Value Add(Runtime& runtime, const Value& left, const Value& right) {
  if (left.is(Kind::kText) && right.is(Kind::kText)) {
    if (!left.is_markup() && !right.is_markup()) return Concatenate(runtime, left, right);
    return Concatenate(runtime, Escape(runtime, left), Escape(runtime, right))
        .With(Flavor::kMarkup);
  }
  if (left.is_list_or_tuple() && left.kind == right.kind) {
    return JoinSequences(runtime, left, right);
  }
  if (!AreIntegers("+", left, right)) return Value::Float(left.number() + right.number());
  Int sum = 0;
  CheckOverflow(__builtin_add_overflow(left.integer, right.integer, &sum));
  return Value::Integer(sum);
}

Value Subtract(Runtime& /*runtime*/, const Value& left, const Value& right) {
  if (!AreIntegers("-", left, right)) return Value::Float(left.number() - right.number());
  Int difference = 0;
  CheckOverflow(__builtin_sub_overflow(left.integer, right.integer, &difference));
  return Value::Integer(difference);
}

Value Multiply(Runtime& runtime, const Value& left, const Value& right) {
  const auto repeats = [](const Value& sequence, const Value& times) {
    return (sequence.is(Kind::kText) || sequence.is_list_or_tuple()) && times.is_integral();
  };
  if (repeats(left, right)) return Repeat(runtime, left, AsIndex(right));
  if (repeats(right, left)) return Repeat(runtime, right, AsIndex(left));
  if (!AreIntegers("*", left, right)) return Value::Float(left.number() * right.number());
  return Value::Integer(Product(left.integer, right.integer));
}

Value Divide(Runtime& /*runtime*/, const Value& left, const Value& right) {
  AreIntegers("/", left, right);
  CheckDivisor(right);
  return Value::Float(left.number() / right.number());
}

Value FloorDivide(Runtime& /*runtime*/, const Value& left, const Value& right) {
  return DivideWithRemainder("//", left, right).first;
}

Value Modulo(Runtime& runtime, const Value& left, const Value& right) {
  if (left.is(Kind::kText)) return Interpolate(runtime, left, right);
  return DivideWithRemainder("%", left, right).second;
}

Value Power(Runtime& /*runtime*/, const Value& left, const Value& right) {
  if (AreIntegers("**", left, right) && right.integer >= 0) {
    Int power = 1;
    Int square = left.integer;
    for (Int exponent = right.integer; exponent > 0; exponent /= 2) {
      if (exponent % 2 == 1) power = Product(power, square);
      if (exponent > 1) square = Product(square, square);
    }
    return Value::Integer(power);
  }
  const double power = std::pow(left.number(), right.number());
  if (!std::isfinite(power) && std::isfinite(left.number()) && std::isfinite(right.number())) {
    Fail("a power is no finite real number");
  }
  return Value::Float(power);
}

Value Tilde(Runtime& runtime, const Value& left, const Value& right) {
  return Concatenate(runtime, ToText(runtime, left), ToText(runtime, right));
}

Value Negative(const Value& value) {
  const Value number = Positive(value);
  return number.is(Kind::kFloat) ? Value::Float(-number.real)
                                 : Value::Integer(Product(number.integer, -1));
}

Value Positive(const Value& value) {
  RequireDefined(value);
  if (!value.is_number()) Fail("%s cannot have a sign", TypeName(value));
  return value.is(Kind::kBool) ? Value::Integer(value.integer) : value;
}

Int Truncate(double number) {
  if (!std::isfinite(number)) Fail("an infinite float, or NaN, cannot become an int");
  CheckOverflow(std::abs(number) >= 0x1p127);
  return static_cast<Int>(number);
}

}  // namespace tokenfeed::jinja
