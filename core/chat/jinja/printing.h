// Values as text, the way Python prints them. One that Python would print with its address, such as
// a generator, is a Failure.

#pragma once

#include "core/chat/jinja/runtime.h"
#include "core/chat/jinja/value.h"

namespace tokenfeed::jinja {

// Python's str. A string stays as it is, and an undefined value is empty.
Value ToText(Runtime& runtime, const Value& value);

// Python's repr.
Value Repr(Runtime& runtime, const Value& value);

// The value as markup: with HTML's five characters escaped, unless it is markup already.
Value Escape(Runtime& runtime, const Value& value);

}  // namespace tokenfeed::jinja
