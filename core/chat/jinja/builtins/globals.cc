// The functions that a template can call by name, and the objects that they make.

#include <algorithm>
#include <array>
#include <ctime>
#include <string>

#include "core/chat/jinja/builtins/builtins.h"
#include "core/chat/jinja/printing.h"
#include "core/chat/jinja/sequence.h"
#include "core/text/utf8.h"

namespace tokenfeed::jinja {
namespace {

// Python's dict(...).
Dict* BuildDict(Runtime& runtime, const Arguments& arguments) {
  const auto [given] = Arguments(arguments.positional()).Bind("mapping");
  if (given) RequireDefined(*given);
  const Value source = given.value_or(Value());
  const size_t more = arguments.keywords().size();
  Dict* dict = nullptr;
  if (source.is(Kind::kDict)) {
    dict = Dict::Make(runtime, *source.dict, more);
  } else {
    dict = Dict::Make(runtime, Iterator(source).most_left() + more);
    for (const Value& item : Collect(runtime, source).items()) {
      const std::span<const Value> pair = Collect(runtime, item).items();
      if (pair.size() != 2) Fail("a dict is made of pairs, and an item has %d parts", pair.size());
      dict->Set(runtime, pair[0], pair[1]);
    }
  }
  for (const auto& [key, value] : arguments.keywords()) dict->Set(runtime, key, value);
  return dict;
}

// `dict`, which is a function that has a method.
class DictType final : public Object {
 public:
  std::string_view type() const override { return "function"; }
  bool is_callable() const override { return true; }
  Value Attribute(Runtime& runtime, std::string_view name) override {
    if (name != "fromkeys") return Object::Attribute(runtime, name);
    return GetMethod(runtime, Value::Of(Dict::Make(runtime, 0)), name);
  }
  Value Call(Runtime& runtime, const Arguments& arguments) override {
    return Value::Of(BuildDict(runtime, arguments));
  }
};

void CheckAttributeName(const Value& name) {
  if (name.is(Kind::kText) && name.text().starts_with('_')) {
    Fail("a namespace's attribute cannot start with an underscore, as %s does",
         Quoted(name.text()));
  }
}

class Namespace final : public Object {
 public:
  explicit Namespace(Dict* attributes) : attributes_(attributes) {
    for (const Entry& entry : attributes->entries()) CheckAttributeName(entry.key);
  }

  std::string_view type() const override { return "namespace"; }
  Value Attribute(Runtime& runtime, std::string_view name) override {
    const Value* const found = attributes_->Find(runtime, name);
    return found != nullptr ? *found : Object::Attribute(runtime, name);
  }

  void Set(Runtime& runtime, const Value& name, const Value& value) {
    CheckAttributeName(name);
    const bool is_new = attributes_->Find(runtime, name) == nullptr;
    if (is_new) attributes_ = Dict::Make(runtime, *attributes_, 1);
    if (is_new || !(value.is_number() || value.is(Kind::kNone))) runtime.NoteMutation();
    attributes_->Set(runtime, name, value);
  }

 private:
  Dict* attributes_;
};

class Joiner final : public Object {
 public:
  explicit Joiner(const Value& separator) : separator_(separator) {}

  std::string_view type() const override { return "joiner"; }
  bool is_callable() const override { return true; }
  Value Call(Runtime& /*runtime*/, const Arguments& arguments) override {
    arguments.RequireNone();
    return std::exchange(used_, true) ? separator_ : Value::Text("");
  }

 private:
  Value separator_;
  bool used_ = false;
};

class Cycler final : public Object {
 public:
  explicit Cycler(std::span<const Value> items) : items_(items) {}

  std::string_view type() const override { return "cycler"; }
  Value Attribute(Runtime& runtime, std::string_view name) override {
    if (name == "current") return items_[turns_ % items_.size()];
    if (name == "next") return Bind(runtime, Next, Value::Of(this));
    return name == "reset" ? Bind(runtime, Reset, Value::Of(this))
                           : Object::Attribute(runtime, name);
  }

 private:
  static Value Next(Runtime& /*runtime*/, const Value& subject, const Arguments& arguments) {
    arguments.RequireNone();
    auto& cycler = static_cast<Cycler&>(*subject.object);
    return cycler.items_[cycler.turns_++ % cycler.items_.size()];
  }
  static Value Reset(Runtime& /*runtime*/, const Value& subject, const Arguments& arguments) {
    arguments.RequireNone();
    static_cast<Cycler&>(*subject.object).turns_ = 0;
    return Value::None();
  }

  std::span<const Value> items_;
  size_t turns_ = 0;
};

Value MakeNamespace(Runtime& runtime, const Value& /*subject*/, const Arguments& arguments) {
  return Value::Of(runtime.New<Namespace>(BuildDict(runtime, arguments)));
}

Value MakeJoiner(Runtime& runtime, const Value& /*subject*/, const Arguments& arguments) {
  const auto [separator] = arguments.Bind("sep");
  return Value::Of(runtime.New<Joiner>(separator.value_or(Value::Text(", "))));
}

Value MakeCycler(Runtime& runtime, const Value& /*subject*/, const Arguments& arguments) {
  if (arguments.positional().empty()) Fail("a cycler needs an item");
  const Value items = Value::Sequence(Kind::kTuple, arguments.positional());
  return Value::Of(runtime.New<Cycler>(Collect(runtime, items).items()));
}

Value Range(Runtime& /*runtime*/, const Value& /*subject*/, const Arguments& arguments) {
  constexpr int kLongest = 100'000;  // As in Jinja's sandbox.
  const auto [first, second, third] = arguments.Bind<1>("start", "stop", "step");
  const int64_t start = second ? AsIndex(*first) : 0;
  const int64_t step = third ? AsIndex(*third) : 1;
  if (step == 0) Fail("a range's step cannot be zero");
  const Int count =
      (Int{AsIndex(second.value_or(*first))} - start + step - (step > 0 ? 1 : -1)) / step;
  if (count > kLongest) Fail("a range has more than %d items", kLongest);
  Value range{.kind = Kind::kRange, .size = static_cast<uint32_t>(std::max<Int>(count, 0))};
  range.steps = {start, step};
  return range;
}

Value RaiseException(Runtime& runtime, const Value& /*subject*/, const Arguments& arguments) {
  constexpr size_t kMostBytes = 1000;
  const auto [message] = arguments.Bind<1>("message");
  const std::string_view text = ToText(runtime, *message).text();
  throw Failure(Failure::Kind::kRefusal,
                InvalidArgument("%s", text.substr(0, utf8::Floor(text, kMostBytes))));
}

Value StrftimeNow(Runtime& runtime, const Value& /*subject*/, const Arguments& arguments) {
  const auto [given] = arguments.Bind<1>("format");
  std::tm now = runtime.now().value_or(std::tm());
  if (!runtime.now()) {
    const std::time_t clock = std::time(nullptr);
    localtime_r(&clock, &now);
    runtime.NoteClock();
  }
  std::array<char, 1024> buffer;
  // Python's strftime knows %f, and writes nothing for a missing time zone. The leading space keeps
  // the result from being empty, so that a size of 0 can only mean overflow.
  std::string format = " ";
  for (std::string_view rest = AsText(*given); !rest.empty() && format.size() < buffer.size();) {
    const std::string_view item = rest.substr(0, rest.starts_with('%') ? 2 : 1);
    if (item != "%z" && item != "%Z") format += item == "%f" ? "000000" : item;
    rest.remove_prefix(item.size());
  }
  const size_t size = std::strftime(buffer.data(), buffer.size(), format.c_str(), &now);
  if (size == 0 || format.size() >= buffer.size()) Fail("strftime_now's result is too long");
  return Value::Text(runtime.Copy({buffer.data() + 1, size - 1}));
}

constexpr auto kFunctions = std::to_array<NamedBuiltin>({
    {"cycler", MakeCycler},
    {"joiner", MakeJoiner},
    {"namespace", MakeNamespace},
    {"raise_exception", RaiseException},
    {"range", Range},
    {"strftime_now", StrftimeNow},
});

}  // namespace

Value GetGlobal(Runtime& runtime, std::string_view name) {
  if (name == "dict") return Value::Of(runtime.New<DictType>());
  const auto* const found = std::ranges::find(kFunctions, name, &NamedBuiltin::name);
  return found != kFunctions.end() ? Bind(runtime, found->function, {}) : Value::Undefined(name);
}

void SetInNamespace(Runtime& runtime, const Value& space, const Value& name, const Value& value) {
  auto* const target = space.is(Kind::kObject) ? dynamic_cast<Namespace*>(space.object) : nullptr;
  if (target == nullptr)
    Fail("only a namespace's attribute can be set, not a %s's", TypeName(space));
  target->Set(runtime, name, value);
}

}  // namespace tokenfeed::jinja
