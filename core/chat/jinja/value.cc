#include "core/chat/jinja/value.h"

#include <algorithm>
#include <array>

#include "core/chat/jinja/dict.h"
#include "core/chat/jinja/failure.h"

namespace tokenfeed::jinja {

Value Object::Attribute(Runtime& /*runtime*/, std::string_view name) {
  return Value::Undefined(name, Flavor::kMissingMember);
}

Value Object::Call(Runtime& /*runtime*/, const Arguments& /*arguments*/) {
  Fail("a %s cannot be called", type());
}

std::string_view TypeName(const Value& value) {
  constexpr std::array<std::string_view, 12> kNames = {
      "undefined", "None",  "bool",  "int",       "float", "str",
      "list",      "tuple", "range", "dict view", "dict",  "generator"};
  return value.is(Kind::kObject) ? value.object->type() : kNames[static_cast<size_t>(value.kind)];
}

bool IsTrue(const Value& value) {
  switch (value.kind) {
    case Kind::kUndefined:
    case Kind::kNone:
      return false;
    case Kind::kBool:
    case Kind::kInt:
      return value.integer != 0;
    case Kind::kFloat:
      return value.real != 0;
    case Kind::kDict:
      return !value.dict->entries().empty();
    case Kind::kGenerator:
    case Kind::kObject:
      return true;
    default:
      return value.size > 0;
  }
}

void RequireDefined(const Value& value) {
  if (!value.is(Kind::kUndefined)) return;
  if (value.size == 0) Fail("a value is undefined");
  const std::string name = Quoted(value.text());
  if (value.flavor == Flavor::kMissingMember) Fail("a value has no attribute or item %s", name);
  if (value.flavor == Flavor::kUnsafeMember) Fail("%s would change a list or a dict", name);
  Fail("%s is undefined", name);
}

std::string_view AsText(const Value& value) {
  RequireDefined(value);
  if (!value.is(Kind::kText)) Fail("expected a str, found %s", TypeName(value));
  return value.text();
}

int64_t AsIndex(const Value& value) {
  constexpr Int kBeyondAll = Int{1} << 62;
  RequireDefined(value);
  if (!value.is_integral()) Fail("expected an int, found %s", TypeName(value));
  return static_cast<int64_t>(std::clamp(value.integer, -kBeyondAll, kBeyondAll));
}

}  // namespace tokenfeed::jinja
