// The methods of dict, list and tuple that change nothing.

#include <array>

#include "core/chat/jinja/builtins/builtins.h"
#include "core/chat/jinja/comparison.h"
#include "core/chat/jinja/sequence.h"

namespace tokenfeed::jinja {
namespace {

// Nothing can change a list or a dict, so it serves as its own copy.
Value Copy(Runtime& /*runtime*/, const Value& subject, const Arguments& arguments) {
  arguments.RequireNone();
  return subject;
}

Value Get(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  if (!arguments.keywords().empty()) Fail("get takes no arguments by name");
  const auto [key, fallback] = arguments.Bind<1>("key", "default");
  const Value* const found = subject.dict->Find(runtime, *key);
  return found != nullptr ? *found : fallback.value_or(Value::None());
}

template <Flavor kFlavor>
Value View(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  arguments.RequireNone();
  return ViewOf(runtime, *subject.dict, kFlavor);
}

Value FromKeys(Runtime& runtime, const Value& /*subject*/, const Arguments& arguments) {
  const auto [keys, given] = arguments.Bind<1>("iterable", "value");
  const Value value = given.value_or(Value::None());
  Dict* const dict = Dict::Make(runtime, Iterator(*keys).most_left());
  ForEachItem(runtime, *keys, [&](const Value& key) { dict->Set(runtime, key, value); });
  return Value::Of(dict);
}

Value CountEqual(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [wanted] = arguments.Bind<1>("value");
  Int count = 0;
  for (size_t i = 0; i < subject.size; ++i) count += Equal(runtime, subject.At(i), *wanted) ? 1 : 0;
  return Value::Integer(count);
}

Value Index(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [wanted] = arguments.Bind<1>("value");
  for (size_t i = 0; i < subject.size; ++i) {
    if (Equal(runtime, subject.At(i), *wanted)) return Value::Integer(i);
  }
  Fail("a value is not in the %s", TypeName(subject));
}

constexpr auto kDictMethods = std::to_array<NamedBuiltin>({
    {"copy", Copy},
    {"fromkeys", FromKeys},
    {"get", Get},
    {"items", View<Flavor::kItems>},
    {"keys", View<Flavor::kKeys>},
    {"values", View<Flavor::kValues>},
});

constexpr auto kSequenceMethods = std::to_array<NamedBuiltin>({
    {"copy", Copy},
    {"count", CountEqual},
    {"index", Index},
});

}  // namespace

std::span<const NamedBuiltin> DictMethods() { return kDictMethods; }
std::span<const NamedBuiltin> SequenceMethods() { return kSequenceMethods; }

}  // namespace tokenfeed::jinja
