#include "core/chat/jinja/builtins/builtins.h"

#include <algorithm>
#include <array>

namespace tokenfeed::jinja {
namespace {

// The sandbox hides these, as they would change their subject.
constexpr std::array<std::string_view, 5> kDictMutators = {"clear", "pop", "popitem", "setdefault",
                                                           "update"};
constexpr std::array<std::string_view, 8> kListMutators = {"append", "clear",  "extend",  "insert",
                                                           "pop",    "remove", "reverse", "sort"};

Builtin FindIn(std::span<const NamedBuiltin> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &NamedBuiltin::name);
  return found != table.end() ? found->function : nullptr;
}

bool IsAmong(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

class BoundFunction final : public Object {
 public:
  BoundFunction(Builtin function, const Value& subject) : function_(function), subject_(subject) {}

  std::string_view type() const override { return "function"; }
  bool is_callable() const override { return true; }
  Value Call(Runtime& runtime, const Arguments& arguments) override {
    return function_(runtime, subject_, arguments);
  }

 private:
  Builtin function_;
  Value subject_;
};

}  // namespace

Builtin FindFilter(std::string_view name) {
  for (const auto table : {TextFilters(), ValueFilters(), SequenceFilters()}) {
    if (const Builtin filter = FindIn(table, name)) return filter;
  }
  return nullptr;
}

Builtin FindTest(std::string_view name) { return FindIn(Tests(), name); }

Value GetMethod(Runtime& runtime, const Value& subject, std::string_view name) {
  if ((subject.is(Kind::kDict) && IsAmong(kDictMutators, name)) ||
      (subject.is(Kind::kList) && IsAmong(kListMutators, name))) {
    return Value::Undefined(name, Flavor::kUnsafeMember);
  }
  Builtin method = nullptr;
  if (subject.is(Kind::kText)) method = FindIn(TextMethods(), name);
  if (subject.is(Kind::kDict)) method = FindIn(DictMethods(), name);
  if (subject.is(Kind::kList) ||
      ((subject.is(Kind::kTuple) || subject.is(Kind::kRange)) && name != "copy")) {
    method = FindIn(SequenceMethods(), name);
  }
  return method != nullptr ? Bind(runtime, method, subject)
                           : Value::Undefined(name, Flavor::kMissingMember);
}

bool IsMethodName(std::string_view name) {
  return FindIn(TextMethods(), name) != nullptr || FindIn(DictMethods(), name) != nullptr ||
         FindIn(SequenceMethods(), name) != nullptr || IsAmong(kDictMutators, name) ||
         IsAmong(kListMutators, name);
}

Value Bind(Runtime& runtime, Builtin function, const Value& subject) {
  return Value::Of(runtime.New<BoundFunction>(function, subject));
}

}  // namespace tokenfeed::jinja
