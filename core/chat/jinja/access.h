// Attributes, items and slices. What is missing is undefined, but each function throws Failure if
// the subject itself is undefined.

#pragma once

#include <string_view>

#include "core/chat/jinja/runtime.h"
#include "core/chat/jinja/value.h"

namespace tokenfeed::jinja {

// Python's getattr: a method, or an object's attribute, but never an item. `name` must last as long
// as the result.
Value GetOwnAttribute(Runtime& runtime, const Value& subject, std::string_view name);

// `subject.name`, which prefers an attribute to an item.
Value GetAttribute(Runtime& runtime, const Value& subject, std::string_view name);

// `subject[key]`, which prefers an item to an attribute.
Value GetItem(Runtime& runtime, const Value& subject, const Value& key);

// `subject[start:stop:step]`, with None for what is left out.
Value GetSlice(Runtime& runtime, const Value& subject, const Value& start, const Value& stop,
               const Value& step);

// Calls a macro, a function or a method.
Value Call(Runtime& runtime, const Value& callee, const Arguments& arguments);

}  // namespace tokenfeed::jinja
