// The filters, tests, methods and globals that templates can use. To add one, write a function and
// enter it in the table at the end of its file.

#pragma once

#include <span>
#include <string_view>

#include "core/chat/jinja/arguments.h"
#include "core/chat/jinja/runtime.h"
#include "core/chat/jinja/value.h"

namespace tokenfeed::jinja {

// `subject` is what is filtered or tested, or whose method is called.
using Builtin = Value (*)(Runtime& runtime, const Value& subject, const Arguments& arguments);

struct NamedBuiltin {
  std::string_view name;
  Builtin function;
};

// One table for each file of this folder.
std::span<const NamedBuiltin> TextFilters();
std::span<const NamedBuiltin> ValueFilters();
std::span<const NamedBuiltin> SequenceFilters();
std::span<const NamedBuiltin> Tests();
std::span<const NamedBuiltin> TextMethods();
std::span<const NamedBuiltin> DictMethods();
std::span<const NamedBuiltin> SequenceMethods();

// Null if there is none of that name.
Builtin FindFilter(std::string_view name);
Builtin FindTest(std::string_view name);

// The method, bound to `subject`, or an undefined value. One that Python has and this library lacks
// is defined, and fails when it is called.
Value GetMethod(Runtime& runtime, const Value& subject, std::string_view name);

// Whether a value of any type has a method of this name.
bool IsMethodName(std::string_view name);

// A global function such as `range`, or an undefined value.
Value GetGlobal(Runtime& runtime, std::string_view name);

// A callable value that passes `subject` to `function`.
Value Bind(Runtime& runtime, Builtin function, const Value& subject);

// {% set space.name = value %}. Throws Failure unless `space` is a namespace.
void SetInNamespace(Runtime& runtime, const Value& space, const Value& name, const Value& value);

}  // namespace tokenfeed::jinja
