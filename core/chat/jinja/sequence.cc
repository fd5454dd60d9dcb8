#include "core/chat/jinja/sequence.h"

#include "core/base/pacing.h"
#include "core/chat/jinja/dict.h"
#include "core/chat/jinja/text.h"
#include "core/text/utf8.h"

namespace tokenfeed::jinja {

void ListWriter::Add(const Value& item) {
  if (size_ == capacity_) {
    capacity_ = 2 * capacity_ + 4;
    auto* const larger = runtime_.Allocate<Value>(capacity_);
    PacedCopy(items(), larger);
    data_ = larger;
  }
  data_[size_++] = item;
}

Value MakeTuple(Runtime& runtime, std::initializer_list<Value> items) {
  ListWriter tuple(runtime, items.size());
  for (const Value& item : items) tuple.Add(item);
  return tuple.Finish(Kind::kTuple);
}

Value JoinSequences(Runtime& runtime, const Value& left, const Value& right) {
  const size_t size = size_t{left.size} + right.size;
  ListBuffer* buffer = left.elements.buffer;
  if (buffer == nullptr || buffer->end != left.elements.data + left.size ||
      std::cmp_less(buffer->limit - buffer->end, right.size)) {
    const size_t capacity = size + left.size / 2 + 1;
    auto* const data = runtime.Allocate<Value>(capacity);
    PacedCopy(left.items(), data);
    buffer = runtime.New<ListBuffer>(data + left.size, data + capacity);
  }
  runtime.Spend(right.size);
  PacedCopy(right.items(), buffer->end);
  buffer->end += right.size;
  Value joined = Value::Sequence(left.kind, {buffer->end - size, size});
  joined.elements.buffer = buffer;
  return joined;
}

Value Generate(Runtime& runtime, absl::FunctionRef<void(ListWriter&)> fill) {
  ListWriter items(runtime);
  std::string mistake;
  try {
    fill(items);
  } catch (const Failure& failure) {
    if (failure.kind() != Failure::Kind::kMistake) throw;
    mistake = std::string(failure.status().message());
  }
  Value value{Kind::kGenerator};
  value.generator = runtime.New<Generator>(items.items(), runtime.Copy(mistake));
  return value;
}

bool IsIterable(const Value& value) {
  return value.is(Kind::kUndefined) || (value.kind >= Kind::kText && !value.is(Kind::kObject));
}

Iterator::Iterator(const Value& source) : source_(source) {
  if (!IsIterable(source)) Fail("%s is not iterable", TypeName(source));
}

size_t Iterator::most_left() const {
  if (source_.is(Kind::kUndefined)) return 0;
  if (source_.is(Kind::kGenerator)) return source_.generator->rest.size();
  return (source_.is(Kind::kDict) ? source_.dict->entries().size() : source_.size) - position_;
}

std::optional<Value> Iterator::Next(Runtime& runtime) {
  runtime.Spend(1);
  if (source_.is(Kind::kGenerator)) {
    Generator& generator = *source_.generator;
    if (!generator.rest.empty()) {
      return std::exchange(generator.rest, generator.rest.subspan(1)).front();
    }
    if (!generator.mistake.empty()) Fail("%s", generator.mistake);
  }
  if (most_left() == 0) return std::nullopt;
  if (source_.is(Kind::kDict)) return source_.dict->entries()[position_++].key;
  if (!source_.is(Kind::kText)) return source_.At(position_++);
  const size_t start = position_;
  position_ += utf8::SizeOf(source_.text()[start]);
  return Substring(source_, start, position_).With(Flavor::kPlain);
}

ListWriter Collect(Runtime& runtime, const Value& source) {
  ListWriter list(runtime, Iterator(source).most_left());
  ForEachItem(runtime, source, [&](const Value& item) { list.Add(item); });
  return list;
}

Value ViewOf(Runtime& runtime, const Dict& dict, Flavor flavor) {
  ListWriter view(runtime, dict.entries().size());
  for (const auto& [key, value] : dict.entries()) {
    runtime.Spend(1);
    if (flavor == Flavor::kItems) {
      view.Add(MakeTuple(runtime, {key, value}));
    } else {
      view.Add(flavor == Flavor::kKeys ? key : value);
    }
  }
  return view.Finish(Kind::kView, flavor);
}

size_t Length(Runtime& runtime, const Value& value) {
  if (value.is(Kind::kText)) {
    runtime.SpendOnBytes(value.size);
    return utf8::CountChars(value.text());
  }
  if (!IsIterable(value) || value.is(Kind::kGenerator)) Fail("%s has no length", TypeName(value));
  return Iterator(value).most_left();
}

}  // namespace tokenfeed::jinja
