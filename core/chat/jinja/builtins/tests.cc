// What may follow `is`.

#include <array>
#include <compare>

#include "core/chat/jinja/access.h"
#include "core/chat/jinja/builtins/builtins.h"
#include "core/chat/jinja/comparison.h"
#include "core/chat/jinja/operators.h"
#include "core/chat/jinja/printing.h"
#include "core/chat/jinja/sequence.h"

namespace tokenfeed::jinja {
namespace {

template <bool (*kHolds)(const Value&)>
Value Unary(Runtime& /*runtime*/, const Value& subject, const Arguments& arguments) {
  arguments.RequireNone();
  return Value::Bool(kHolds(subject));
}

template <bool (*kHolds)(Runtime&, const Value&, const Value&)>
Value Binary(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [other] = arguments.Bind<1>("other");
  return Value::Bool(kHolds(runtime, subject, *other));
}

template <Kind... kKinds>
bool IsOneOf(const Value& value) {
  return (value.is(kKinds) || ...);
}

template <bool kTruth>
bool IsBool(const Value& value) {
  return value.is(Kind::kBool) && IsTrue(value) == kTruth;
}

bool IsDefined(const Value& value) { return !value.is(Kind::kUndefined); }
bool IsMarkup(const Value& value) { return value.is_markup(); }

bool IsCallable(const Value& value) {
  return value.is(Kind::kUndefined) || (value.is(Kind::kObject) && value.object->is_callable());
}

template <Builtin (*kFind)(std::string_view)>
bool IsNameOf(const Value& value) {
  return value.is(Kind::kText) && kFind(value.text()) != nullptr;
}

template <int kRest>
Value HasParity(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  arguments.RequireNone();
  const Value rest = Modulo(runtime, subject, Value::Integer(2));
  return Value::Bool(Equal(runtime, rest, Value::Integer(kRest)));
}

template <bool kUpper>
Value IsInCase(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const Value text = ToText(runtime, subject);
  return Call(runtime, GetMethod(runtime, text, kUpper ? "isupper" : "islower"), arguments);
}

bool IsDivisible(Runtime& runtime, const Value& value, const Value& divisor) {
  return Equal(runtime, Modulo(runtime, value, divisor), Value::Integer(0));
}

bool IsIn(Runtime& runtime, const Value& value, const Value& container) {
  return Contains(runtime, container, value);
}

bool IsUnequal(Runtime& runtime, const Value& left, const Value& right) {
  return !Equal(runtime, left, right);
}

template <bool (*kHolds)(std::partial_ordering)>
bool IsOrdered(Runtime& runtime, const Value& left, const Value& right) {
  return kHolds(Order(runtime, left, right));
}

bool IsSame(Runtime& runtime, const Value& left, const Value& right) {
  if (left.kind != right.kind || left.is(Kind::kUndefined)) return false;
  if (left.is(Kind::kDict)) return left.dict == right.dict;
  if (left.is(Kind::kList))
    return left.elements.data == right.elements.data && left.size == right.size;
  return Equal(runtime, left, right);
}

using enum Kind;

constexpr auto kTests = std::to_array<NamedBuiltin>({
    {"!=", Binary<IsUnequal>},
    {"<", Binary<IsOrdered<std::is_lt>>},
    {"<=", Binary<IsOrdered<std::is_lteq>>},
    {"==", Binary<Equal>},
    {">", Binary<IsOrdered<std::is_gt>>},
    {">=", Binary<IsOrdered<std::is_gteq>>},
    {"boolean", Unary<IsOneOf<kBool>>},
    {"callable", Unary<IsCallable>},
    {"defined", Unary<IsDefined>},
    {"divisibleby", Binary<IsDivisible>},
    {"eq", Binary<Equal>},
    {"equalto", Binary<Equal>},
    {"escaped", Unary<IsMarkup>},
    {"even", HasParity<0>},
    {"false", Unary<IsBool<false>>},
    {"filter", Unary<IsNameOf<FindFilter>>},
    {"float", Unary<IsOneOf<kFloat>>},
    {"ge", Binary<IsOrdered<std::is_gteq>>},
    {"greaterthan", Binary<IsOrdered<std::is_gt>>},
    {"gt", Binary<IsOrdered<std::is_gt>>},
    {"in", Binary<IsIn>},
    {"integer", Unary<IsOneOf<kInt>>},
    {"iterable", Unary<IsIterable>},
    {"le", Binary<IsOrdered<std::is_lteq>>},
    {"lessthan", Binary<IsOrdered<std::is_lt>>},
    {"lower", IsInCase<false>},
    {"lt", Binary<IsOrdered<std::is_lt>>},
    {"mapping", Unary<IsOneOf<kDict>>},
    {"ne", Binary<IsUnequal>},
    {"none", Unary<IsOneOf<kNone>>},
    {"number", Unary<IsOneOf<kBool, kInt, kFloat>>},
    {"odd", HasParity<1>},
    {"sameas", Binary<IsSame>},
    {"sequence", Unary<IsOneOf<kUndefined, kText, kList, kTuple, kRange, kDict>>},
    {"string", Unary<IsOneOf<kText>>},
    {"test", Unary<IsNameOf<FindTest>>},
    {"true", Unary<IsBool<true>>},
    {"undefined", Unary<IsOneOf<kUndefined>>},
    {"upper", IsInCase<true>},
});

}  // namespace

std::span<const NamedBuiltin> Tests() { return kTests; }

}  // namespace tokenfeed::jinja
