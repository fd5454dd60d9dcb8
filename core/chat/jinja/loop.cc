#include "core/chat/jinja/loop.h"

#include "core/chat/jinja/builtins/builtins.h"
#include "core/chat/jinja/comparison.h"

namespace tokenfeed::jinja {

Loop::Loop(Runtime& runtime, const Value& source, bool has_condition, size_t depth)
    : untested_(source), has_condition_(has_condition), depth_(depth), items_(source) {
  if (source.has_items() && !has_condition) {
    untested_ = Iterator(Value());
    return;
  }
  room_ = {runtime.Allocate<Value>(untested_.most_left()), untested_.most_left()};
  items_ = Value::Sequence(Kind::kList, room_.first(0));
}

bool Loop::Reach(Runtime& runtime, size_t count) {
  while (items_.size < count) {
    const std::optional<Value> item = untested_.Next(runtime);
    if (!item) return false;
    if (!has_condition_ || Admits(*item)) room_[items_.size++] = *item;
  }
  return true;
}

std::optional<Value> Loop::Advance(Runtime& runtime) {
  if (!Reach(runtime, reached_ + 1)) return std::nullopt;
  return items_.At(reached_++);
}

Value Loop::ItemOrUndefined(Runtime& runtime, size_t index) {
  return Reach(runtime, index + 1) ? items_.At(index) : Value::Undefined({});
}

Value Loop::Attribute(Runtime& runtime, std::string_view name) {
  if (name == "index0") return Value::Integer(reached_ - 1);
  if (name == "index") return Value::Integer(reached_);
  if (name == "first") return Value::Bool(reached_ == 1);
  if (name == "last") return Value::Bool(!Reach(runtime, reached_ + 1));
  if (name == "nextitem") return ItemOrUndefined(runtime, reached_);
  if (name == "previtem") return reached_ > 1 ? items_.At(reached_ - 2) : Value::Undefined({});
  if (name == "depth0") return Value::Integer(depth_);
  if (name == "depth") return Value::Integer(depth_ + 1);
  if (name == "cycle") return Bind(runtime, Cycle, Value::Of(this));
  if (name == "changed") return Bind(runtime, Changed, Value::Of(this));
  if (name != "length" && name != "revindex" && name != "revindex0") {
    return Object::Attribute(runtime, name);
  }
  Reach(runtime, SIZE_MAX);
  if (name == "length") return Value::Integer(items_.size);
  return Value::Integer(items_.size - reached_ + (name == "revindex" ? 1 : 0));
}

Value Loop::Cycle(Runtime& /*runtime*/, const Value& subject, const Arguments& arguments) {
  const std::span<const Value> choices = arguments.positional();
  if (choices.empty()) Fail("loop.cycle needs an item");
  return choices[(static_cast<Loop&>(*subject.object).reached_ - 1) % choices.size()];
}

Value Loop::Changed(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  std::optional<Value>& last = static_cast<Loop&>(*subject.object).last_changed_;
  const Value values = Value::Sequence(Kind::kTuple, arguments.positional());
  if (last && Equal(runtime, *last, values)) return Value::Bool(false);
  runtime.NoteMutation();
  last = Collect(runtime, values).Finish(Kind::kTuple);
  return Value::Bool(true);
}

}  // namespace tokenfeed::jinja
