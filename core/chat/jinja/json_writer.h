#pragma once

#include <optional>

#include "core/chat/jinja/runtime.h"
#include "core/chat/jinja/value.h"

namespace tokenfeed::jinja {

// The arguments of Python's json.dumps. The values are strings.
struct JsonStyle {
  bool ensure_ascii = false;
  bool sort_keys = false;
  std::optional<Value> indent;
  Value item_separator = Value::Text(", ");
  Value key_separator = Value::Text(": ");
};

// Punctuation gets the origin of the value that it belongs to. Throws Failure for a value that JSON
// cannot hold.
Value ToJson(Runtime& runtime, const Value& value, const JsonStyle& style);

}  // namespace tokenfeed::jinja
