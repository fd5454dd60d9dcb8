#include "core/chat/jinja/access.h"

#include <algorithm>

#include "core/chat/jinja/builtins/builtins.h"
#include "core/chat/jinja/comparison.h"
#include "core/chat/jinja/dict.h"
#include "core/chat/jinja/sequence.h"
#include "core/chat/jinja/strings.h"
#include "core/chat/jinja/text.h"

namespace tokenfeed::jinja {
namespace {

bool IsIndexed(const Value& value) {
  return value.is(Kind::kText) || value.is_list_or_tuple() || value.is(Kind::kRange);
}

Value Characters(Runtime& runtime, const Value& text, size_t first, size_t count) {
  const size_t start = SkipCharacters(runtime, text.text(), first);
  return Substring(text, start, start + SkipCharacters(runtime, text.text().substr(start), count));
}

// The positions that a slice picks.
struct Picks {
  int64_t first = 0;
  int64_t step = 1;
  int64_t count = 0;
};

Picks Pick(int64_t length, const Value& start, const Value& stop, const Value& stride) {
  const int64_t step =
      stride.is(Kind::kNone) ? 1 : std::clamp<int64_t>(AsIndex(stride), -INT32_MAX, INT32_MAX);
  if (step == 0) Fail("a slice's step cannot be zero");
  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = length + lowest;
  const auto bound = [&](const Value& given, int64_t otherwise) {
    if (given.is(Kind::kNone)) return otherwise;
    const int64_t index = AsIndex(given);
    return std::clamp(index < 0 ? index + length : index, lowest, highest);
  };
  const int64_t first = bound(start, step > 0 ? lowest : highest);
  const int64_t distance = bound(stop, step > 0 ? highest : lowest) - first;
  return {first, step, std::max<int64_t>(0, (distance + step - (step > 0 ? 1 : -1)) / step)};
}

Value SliceOfText(Runtime& runtime, const Value& text, Picks picks) {
  if (picks.step == 1) return Characters(runtime, text, picks.first, picks.count);
  const ListWriter characters = Collect(runtime, text);
  TextWriter out(runtime);
  for (int64_t i = 0; i < picks.count; ++i) {
    out.Append(characters.items()[picks.first + i * picks.step]);
  }
  return out.Finish(text.flavor);
}

}  // namespace

Value GetOwnAttribute(Runtime& runtime, const Value& subject, std::string_view name) {
  RequireDefined(subject);
  if (subject.is(Kind::kObject)) return subject.object->Attribute(runtime, name);
  if (subject.flavor == Flavor::kGroup && name == "grouper") return subject.At(0);
  if (subject.flavor == Flavor::kGroup && name == "list") return subject.At(1);
  return GetMethod(runtime, subject, name);
}

Value GetAttribute(Runtime& runtime, const Value& subject, std::string_view name) {
  const Value own = GetOwnAttribute(runtime, subject, name);
  if (!subject.is(Kind::kDict) || own.flavor != Flavor::kMissingMember) return own;
  const Value* const item = subject.dict->Find(runtime, name);
  return item != nullptr ? *item : own;
}

Value GetItem(Runtime& runtime, const Value& subject, const Value& key) {
  RequireDefined(subject);
  if (subject.is(Kind::kDict) && (key.is(Kind::kText) || IsHashable(runtime, key))) {
    if (const Value* const item = subject.dict->Find(runtime, key)) return *item;
  }
  if (key.is(Kind::kText)) return GetOwnAttribute(runtime, subject, key.text());
  if (key.is_integral() && IsIndexed(subject)) {
    const Int length = Length(runtime, subject);
    const Int index = key.integer < 0 ? key.integer + length : key.integer;
    if (index >= 0 && index < length) {
      return subject.is(Kind::kText) ? Characters(runtime, subject, index, 1) : subject.At(index);
    }
  }
  return Value::Undefined({});
}

Value GetSlice(Runtime& runtime, const Value& subject, const Value& start, const Value& stop,
               const Value& step) {
  RequireDefined(subject);
  if (!IsIndexed(subject)) Fail("%s cannot be sliced", TypeName(subject));
  const Picks picks = Pick(static_cast<int64_t>(Length(runtime, subject)), start, stop, step);
  if (subject.is(Kind::kText)) return SliceOfText(runtime, subject, picks);
  if (subject.is(Kind::kRange)) {
    Value range = subject;
    range.size = picks.count;
    if (picks.count > 0) range.steps.start = static_cast<int64_t>(subject.At(picks.first).integer);
    if (picks.count > 1) range.steps.step *= picks.step;
    return range;
  }
  if (picks.step == 1) {
    return Value::Sequence(subject.kind, subject.items().subspan(picks.first, picks.count));
  }
  ListWriter items(runtime, picks.count);
  for (int64_t i = 0; i < picks.count; ++i) items.Add(subject.At(picks.first + i * picks.step));
  return items.Finish(subject.kind);
}

Value Call(Runtime& runtime, const Value& callee, const Arguments& arguments) {
  RequireDefined(callee);
  if (!callee.is(Kind::kObject)) Fail("%s cannot be called", TypeName(callee));
  return callee.object->Call(runtime, arguments);
}

}  // namespace tokenfeed::jinja
