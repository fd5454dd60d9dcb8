// Python's arithmetic. Each function throws Failure where Python raises an error.

#pragma once

#include "core/chat/jinja/runtime.h"
#include "core/chat/jinja/value.h"

namespace tokenfeed::jinja {

using BinaryOperator = Value (*)(Runtime& runtime, const Value& left, const Value& right);

Value Add(Runtime& runtime, const Value& left, const Value& right);
Value Subtract(Runtime& runtime, const Value& left, const Value& right);
Value Multiply(Runtime& runtime, const Value& left, const Value& right);
Value Divide(Runtime& runtime, const Value& left, const Value& right);
Value FloorDivide(Runtime& runtime, const Value& left, const Value& right);
Value Modulo(Runtime& runtime, const Value& left, const Value& right);
Value Power(Runtime& runtime, const Value& left, const Value& right);
// Jinja's ~, which joins the operands as strings.
Value Tilde(Runtime& runtime, const Value& left, const Value& right);

// Unary - and +.
Value Negative(const Value& value);
Value Positive(const Value& value);

// Python's int() of a float.
Int Truncate(double number);

}  // namespace tokenfeed::jinja
