#include "core/chat/jinja/evaluator.h"

#include "core/chat/jinja/access.h"
#include "core/chat/jinja/dict.h"
#include "core/chat/jinja/sequence.h"

namespace tokenfeed::jinja {

using enum Expression::Type;

Frame& Evaluator::Enter(const Scope& scope, Frame* outer) {
  Frame& frame = *runtime_.New<Frame>(outer, runtime_.Allocate<Value>(scope.slots.size()));
  Value* value = frame.slots;
  for (const Scope::Slot& slot : scope.slots) {
    *value++ = slot.initial ? Read(*slot.initial, frame) : Value::Undefined(slot.name);
  }
  return frame;
}

const Value& Evaluator::Read(Place place, const Frame& frame) const {
  if (place.hops == Place::kGlobal) return globals_[place.index];
  const Frame* holder = &frame;
  for (uint32_t hop = 0; hop < place.hops; ++hop) holder = holder->outer;
  return holder->slots[place.index];
}

void Evaluator::Assign(const Expression& target, const Value& value, Frame& frame) {
  if (target.type == kVariable) {
    frame.slots[target.place.index] = value;
  } else if (target.type == kAttribute) {
    SetInNamespace(runtime_, Evaluate(target.operands[0], frame), target.value, value);
  } else {
    const auto items = value.is_list_or_tuple() ? value.items() : Collect(runtime_, value).items();
    if (items.size() != target.operands.size()) {
      Fail("%d values cannot be unpacked into %d variables", items.size(), target.operands.size());
    }
    runtime_.Spend(items.size());
    for (size_t i = 0; i < items.size(); ++i) Assign(target.operands[i], items[i], frame);
  }
}

Value Evaluator::Evaluate(const Expression& expression, Frame& frame) {
  if (expression.type == kVariable) return Read(expression.place, frame);
  if (expression.type == kConstant) {
    return expression.value.With(Origin{runtime_.ownership().Current(), Part::kNone});
  }
  const Runtime::Nested nested(runtime_);
  return Compute(expression, frame);
}

Value Evaluator::Compute(const Expression& expression, Frame& frame) {
  if (expression.type == kList || expression.type == kTuple)
    return BuildSequence(expression, frame);
  if (expression.type == kDict) return BuildDict(expression, frame);
  if (expression.type == kSlice) return Slice(expression, frame);
  if (expression.type == kChain) return Compare(expression, frame);
  const auto operand = [&](size_t index) { return Evaluate(expression.operands[index], frame); };
  const Value first = operand(0);
  switch (expression.type) {
    case kAttribute:
      if (expression.is_no_method && first.is(Kind::kDict)) {
        const Value* const item = first.dict->Find(runtime_, expression.value);
        return item != nullptr ? *item
                               : Value::Undefined(expression.name(), Flavor::kMissingMember);
      }
      return GetAttribute(runtime_, first, expression.name());
    case kItem:
      return GetItem(runtime_, first, operand(1));
    case kCall:
      return Call(runtime_, first, Gather(expression, frame, nullptr));
    case kFilter:
    case kTest:
      return Apply(expression, first, frame);
    case kNot:
      return Value::Bool(!IsTrue(first));
    case kNegative:
      return Negative(first);
    case kPositive:
      return Positive(first);
    case kBinary:
      return expression.binary(runtime_, first, operand(1));
    case kAnd:
      return IsTrue(first) ? operand(1) : first;
    case kOr:
      return IsTrue(first) ? first : operand(1);
    case kCondition:
      return operand(IsTrue(first) ? 1 : 2);
    default:  // The value of an argument that has a name or a star.
      return first;
  }
}

Value Evaluator::BuildSequence(const Expression& expression, Frame& frame) {
  ListWriter items(runtime_, expression.operands.size());
  for (const Expression& item : expression.operands) items.Add(Evaluate(item, frame));
  return items.Finish(expression.type == kList ? Kind::kList : Kind::kTuple);
}

Value Evaluator::BuildDict(const Expression& expression, Frame& frame) {
  const Value items = BuildSequence(expression, frame);
  Dict* const dict = Dict::Make(runtime_, items.size / 2);
  for (size_t i = 0; i < items.size; i += 2) dict->Set(runtime_, items.At(i), items.At(i + 1));
  return Value::Of(dict);
}

Value Evaluator::Slice(const Expression& expression, Frame& frame) {
  const Value parts = BuildSequence(expression, frame);
  return GetSlice(runtime_, parts.At(0), parts.At(1), parts.At(2), parts.At(3));
}

Value Evaluator::Compare(const Expression& chain, Frame& frame) {
  Value left = Evaluate(chain.operands[0], frame);
  for (const Expression& link : std::span(chain.operands).subspan(1)) {
    const Value right = Evaluate(link.operands[0], frame);
    if (IsTrue(link.builtin(runtime_, left, Arguments({&right, 1}))) == link.negated) {
      return Value::Bool(false);
    }
    left = right;
  }
  return Value::Bool(true);
}

Value Evaluator::Apply(const Expression& filter_or_test, const Value& subject, Frame& frame) {
  if (filter_or_test.builtin == nullptr) {
    Fail("there is no filter or test %s", Quoted(filter_or_test.name()));
  }
  return filter_or_test.builtin(runtime_, subject, Gather(filter_or_test, frame, nullptr));
}

Value Evaluator::Filter(const Expression& filters, Frame& frame, const Value& text) {
  if (filters.type == kCaptured) return text;
  const Runtime::Nested nested(runtime_);
  return Apply(filters, Filter(filters.operands[0], frame, text), frame);
}

Value Evaluator::CallWith(const Expression& call, Frame& frame, const Value& caller) {
  const Value callee = Evaluate(call.operands[0], frame);
  return Call(runtime_, callee, Gather(call, frame, &caller));
}

Arguments Evaluator::Gather(const Expression& call, Frame& frame, const Value* caller) {
  const std::span<const Expression> given = std::span(call.operands).subspan(1);
  if (given.empty() && caller == nullptr) return {};
  ListWriter positional(runtime_, given.size());
  ListWriter named(runtime_);  // Names and values by turns.
  const auto add_named = [&](const Value& name, const Value& value) {
    AsText(name);
    named.Add(name);
    named.Add(value);
  };
  for (const Expression& argument : given) {
    const Value value = Evaluate(argument, frame);
    if (argument.type == kKeyword) {
      add_named(argument.value, value);
    } else if (argument.type == kSpread) {
      ForEachItem(runtime_, value, [&](const Value& item) { positional.Add(item); });
    } else if (argument.type != kSpreadDict) {
      positional.Add(value);
    } else if (value.is(Kind::kDict)) {
      for (const auto& [name, item] : value.dict->entries()) add_named(name, item);
    } else {
      Fail("** needs a dict, not %s", TypeName(value));
    }
  }
  if (caller != nullptr) add_named(Value::Text("caller"), *caller);
  const std::span<const Value> pairs = named.items();
  if (pairs.empty()) return Arguments(positional.items());
  Dict* const keywords = Dict::Make(runtime_, pairs.size() / 2);
  for (size_t i = 0; i < pairs.size(); i += 2) {
    if (keywords->Set(runtime_, pairs[i], pairs[i + 1])) continue;
    Fail("a call has the argument %s twice", Quoted(pairs[i].text()));
  }
  return Arguments(positional.items(), keywords->entries());
}

}  // namespace tokenfeed::jinja
