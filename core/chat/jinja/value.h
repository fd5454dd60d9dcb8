// The values of the template language, which behave as Python's do.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/chat/jinja/origin.h"

namespace tokenfeed::jinja {

class Arguments;
class Dict;
class Object;
class Runtime;
struct Generator;
struct ListBuffer;
struct TextBuffer;

// Python's integers have no bound. Here one that needs more than 128 bits is a failure.
using Int = __int128;

enum class Kind : uint8_t {
  kUndefined,
  kNone,
  kBool,
  kInt,
  kFloat,
  kText,
  kList,
  kTuple,
  kRange,
  kView,  // What a dict's keys(), values() or items() returns.
  kDict,
  kGenerator,
  kObject,
};

// Tells apart values of one kind.
enum class Flavor : uint8_t {
  kPlain,
  kMarkup,  // A string that is marked safe. HTML is escaped in whatever is added to it.
  kGroup,   // A tuple from groupby, which has the attributes `grouper` and `list`.
  kKeys,    // The views.
  kValues,
  kItems,
  kMissingMember,  // An undefined attribute or item, as opposed to a variable.
  kUnsafeMember,   // An undefined method, which would have changed its list or dict.
};

// A handle that is cheap to copy. What it refers to lives in a Runtime or a Template.
struct Value {
  struct Characters {
    const char* data;
    TextBuffer* buffer;  // If set, it holds the bytes' origins, and `origin` means nothing.
  };
  struct Elements {
    const Value* data;
    ListBuffer* buffer;  // May be set if the list can grow in place.
  };
  struct Steps {
    int64_t start;
    int64_t step;
  };

  Kind kind = Kind::kUndefined;
  Flavor flavor = Flavor::kPlain;
  Origin origin;
  uint32_t size = 0;  // The bytes of a string or an undefined name, or the items of a sequence.
  union {
    Int integer = 0;  // Also of a bool.
    double real;
    Characters characters;  // Also an undefined value's name.
    Elements elements;
    Steps steps;
    const Dict* dict;
    Generator* generator;
    Object* object;
  };

  static Value Undefined(std::string_view name, Flavor flavor = Flavor::kPlain) {
    return {Kind::kUndefined, flavor, {}, Count(name), {.characters = View(name)}};
  }
  static Value None() { return {Kind::kNone}; }
  static Value Bool(bool value) { return {Kind::kBool, {}, {}, 0, {.integer = value ? 1 : 0}}; }
  static Value Integer(Int value) { return {Kind::kInt, {}, {}, 0, {.integer = value}}; }
  static Value Float(double value) { return {Kind::kFloat, {}, {}, 0, {.real = value}}; }
  // These two copy nothing. Text is valid UTF-8.
  static Value Text(std::string_view text, Origin origin = {}) {
    return {Kind::kText, {}, origin, Count(text), {.characters = View(text)}};
  }
  static Value Sequence(Kind kind, std::span<const Value> items, Flavor flavor = Flavor::kPlain) {
    return {kind, flavor, {}, Count(items), {.elements = {items.data(), nullptr}}};
  }
  static Value Of(const Dict* dict) { return {Kind::kDict, {}, {}, 0, {.dict = dict}}; }
  static Value Of(Object* object) { return {Kind::kObject, {}, {}, 0, {.object = object}}; }

  bool is(Kind other) const { return kind == other; }
  bool is_integral() const { return is(Kind::kInt) || is(Kind::kBool); }
  bool is_number() const { return is_integral() || is(Kind::kFloat); }
  bool is_list_or_tuple() const { return is(Kind::kList) || is(Kind::kTuple); }
  // Whether `size` and `At` give its items.
  bool has_items() const { return kind >= Kind::kList && kind <= Kind::kView; }
  bool is_markup() const { return flavor == Flavor::kMarkup; }

  std::string_view text() const { return {characters.data, size}; }
  double number() const { return is(Kind::kFloat) ? real : static_cast<double>(integer); }
  // For a list, a tuple or a view.
  std::span<const Value> items() const { return {elements.data, size}; }
  Value At(size_t index) const {
    if (!is(Kind::kRange)) return elements.data[index];
    return Integer(steps.start + Int{steps.step} * index);
  }

  Value With(Flavor other) const {
    Value copy = *this;
    copy.flavor = other;
    return copy;
  }
  Value With(Origin other) const {
    Value copy = *this;
    copy.origin = other;
    return copy;
  }

 private:
  static Characters View(std::span<const char> text) { return {text.data(), nullptr}; }
  static uint32_t Count(const auto& range) { return static_cast<uint32_t>(range.size()); }
};

// A value with behaviour of its own, such as a macro or `loop`. It lives in a Runtime, and so must
// not need a destructor.
class Object {
 public:
  virtual std::string_view type() const = 0;
  virtual bool is_callable() const { return false; }
  virtual Value Attribute(Runtime& runtime, std::string_view name);
  virtual Value Call(Runtime& runtime, const Arguments& arguments);

 protected:
  ~Object() = default;
};

// Python's name for the value's type, for messages.
std::string_view TypeName(const Value& value);

bool IsTrue(const Value& value);

// Throws Failure if the value is undefined, saying what was missing.
void RequireDefined(const Value& value);

// These throw Failure for a value of another type.
std::string_view AsText(const Value& value);
// The integer, clamped to plus or minus 2^62, which exceeds every real position and count.
int64_t AsIndex(const Value& value);

}  // namespace tokenfeed::jinja
