#include "core/chat/jinja/comparison.h"

#include <algorithm>
#include <cmath>

#include "absl/hash/hash.h"

#include "core/chat/jinja/dict.h"
#include "core/chat/jinja/sequence.h"
#include "core/chat/jinja/strings.h"

namespace tokenfeed::jinja {
namespace {

// A large int is compared exactly, and not as the float that it would be rounded to.
std::partial_ordering OrderNumbers(const Value& left, const Value& right) {
  if (left.is_integral() && right.is_integral()) return left.integer <=> right.integer;
  const std::partial_ordering rough = left.number() <=> right.number();
  if (rough != 0 || left.kind == right.kind || std::abs(left.number()) >= 0x1p127) return rough;
  const auto exact = [](const Value& value) {
    return value.is_integral() ? value.integer : static_cast<Int>(value.real);
  };
  return exact(left) <=> exact(right);
}

// The first position at which two sequences differ, or the shorter one's size.
size_t Mismatch(Runtime& runtime, const Value& left, const Value& right) {
  const size_t size = std::min(left.size, right.size);
  size_t i = 0;
  while (i < size && Equal(runtime, left.At(i), right.At(i))) ++i;
  return i;
}

bool EqualDicts(Runtime& runtime, const Dict& left, const Dict& right) {
  if (&left == &right) return true;
  return left.entries().size() == right.entries().size() &&
         std::ranges::all_of(left.entries(), [&](const Entry& entry) {
           const Value* const other = right.Find(runtime, entry.key);
           return other != nullptr && Equal(runtime, entry.value, *other);
         });
}

// Views of keys and items are equal as sets are, and one of values only to itself.
bool EqualViews(Runtime& runtime, const Value& left, const Value& right) {
  if (left.flavor == Flavor::kValues || right.flavor == Flavor::kValues) return false;
  return left.size == right.size && std::ranges::all_of(left.items(), [&](const Value& item) {
           return Contains(runtime, right, item);
         });
}

}  // namespace

bool Equal(Runtime& runtime, const Value& left, const Value& right) {
  const Runtime::Nested nested(runtime);
  if (left.is_number() && right.is_number()) return OrderNumbers(left, right) == 0;
  if (left.kind != right.kind) return false;
  switch (left.kind) {
    case Kind::kText:
      if (left.size == right.size) runtime.SpendOnBytes(left.size);
      return left.text() == right.text();
    case Kind::kList:
    case Kind::kTuple:
    case Kind::kRange:
      return left.size == right.size && Mismatch(runtime, left, right) == left.size;
    case Kind::kView:
      return EqualViews(runtime, left, right);
    case Kind::kDict:
      return EqualDicts(runtime, *left.dict, *right.dict);
    case Kind::kGenerator:
      return left.generator == right.generator;
    case Kind::kObject:
      return left.object == right.object;
    default:
      return true;
  }
}

std::partial_ordering Order(Runtime& runtime, const Value& left, const Value& right) {
  const Runtime::Nested nested(runtime);
  if (left.is_number() && right.is_number()) return OrderNumbers(left, right);
  if (left.is(Kind::kText) && right.is(Kind::kText)) {
    runtime.SpendOnBytes(std::min(left.size, right.size));
    return left.text() <=> right.text();  // UTF-8 sorts as its code points do.
  }
  if (left.is_list_or_tuple() && left.kind == right.kind) {
    const size_t i = Mismatch(runtime, left, right);
    if (i < left.size && i < right.size) return Order(runtime, left.At(i), right.At(i));
    return left.size <=> right.size;
  }
  RequireDefined(left);
  RequireDefined(right);
  Fail("%s and %s have no order", TypeName(left), TypeName(right));
}

bool Contains(Runtime& runtime, const Value& container, const Value& item) {
  if (container.is(Kind::kDict)) return container.dict->Find(runtime, item) != nullptr;
  if (container.is(Kind::kText)) {
    return Find(runtime, container.text(), AsText(item)) != std::string_view::npos;
  }
  if (container.flavor == Flavor::kKeys) Hash(runtime, item);  // Throws if unhashable.
  Iterator iterator(container);
  while (const std::optional<Value> candidate = iterator.Next(runtime)) {
    if (Equal(runtime, *candidate, item)) return true;
  }
  return false;
}

bool IsHashable(Runtime& runtime, const Value& value) {
  const Runtime::Nested nested(runtime);
  if (value.is(Kind::kView)) return value.flavor == Flavor::kValues;
  if (!value.is(Kind::kTuple)) return !value.is(Kind::kList) && !value.is(Kind::kDict);
  return std::ranges::all_of(value.items(),
                             [&](const Value& item) { return IsHashable(runtime, item); });
}

size_t Hash(Runtime& runtime, const Value& value) {
  const Runtime::Nested nested(runtime);
  if (value.is(Kind::kText)) {
    runtime.SpendOnBytes(value.size);
    return absl::HashOf(value.text());
  }
  if (value.is_number()) return absl::HashOf(value.number());
  if (value.is(Kind::kTuple)) {
    size_t hash = 0;
    for (const Value& item : value.items()) hash = absl::HashOf(hash, Hash(runtime, item));
    return hash;
  }
  if (!IsHashable(runtime, value)) Fail("a %s cannot be a dict's key", TypeName(value));
  return static_cast<size_t>(value.kind);
}

}  // namespace tokenfeed::jinja
