// Python's comparisons. Each throws Failure where Python raises an error.

#pragma once

#include <compare>
#include <cstddef>

#include "core/chat/jinja/runtime.h"
#include "core/chat/jinja/value.h"

namespace tokenfeed::jinja {

bool Equal(Runtime& runtime, const Value& left, const Value& right);

// For <, <=, > and >=.
std::partial_ordering Order(Runtime& runtime, const Value& left, const Value& right);

// `item in container`.
bool Contains(Runtime& runtime, const Value& container, const Value& item);

// Whether the value can be a dict's key.
bool IsHashable(Runtime& runtime, const Value& value);
// Values that are Equal have the same hash. Throws Failure if the value is not hashable.
size_t Hash(Runtime& runtime, const Value& value);

}  // namespace tokenfeed::jinja
