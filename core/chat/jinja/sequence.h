// Making sequences, and going through whatever can be iterated.

#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"

#include "core/chat/jinja/runtime.h"
#include "core/chat/jinja/value.h"

namespace tokenfeed::jinja {

// The spare room after a list's items, into which the list that ends there can grow.
struct ListBuffer {
  Value* end = nullptr;
  Value* limit = nullptr;
};

// Builds a list or a tuple in the runtime's memory.
class ListWriter {
 public:
  explicit ListWriter(Runtime& runtime, size_t expected = 0)
      : runtime_(runtime), data_(runtime.Allocate<Value>(expected)), capacity_(expected) {}

  void Add(const Value& item);

  std::span<Value> items() const { return {data_, size_}; }
  Value Finish(Kind kind = Kind::kList, Flavor flavor = Flavor::kPlain) const {
    return Value::Sequence(kind, items(), flavor);
  }

 private:
  Runtime& runtime_;
  Value* data_;
  size_t capacity_;
  size_t size_ = 0;
};

Value MakeTuple(Runtime& runtime, std::initializer_list<Value> items);

// The items of two lists or two tuples, as one.
Value JoinSequences(Runtime& runtime, const Value& left, const Value& right);

// What filters such as `map` return: it is true even if empty, has no length, and gives each item
// once. The items are made at once, but a mistake in making one is thrown only when it is reached.
struct Generator {
  std::span<const Value> rest;
  std::string_view mistake;
};

// A generator of what `fill` adds.
Value Generate(Runtime& runtime, absl::FunctionRef<void(ListWriter&)> fill);

bool IsIterable(const Value& value);

// Goes through a string's characters, a dict's keys, or the items of anything else that has some.
class Iterator {
 public:
  // Throws Failure unless the value is iterable.
  explicit Iterator(const Value& source);

  std::optional<Value> Next(Runtime& runtime);

  // An upper bound on the number of items left. For a string it counts bytes.
  size_t most_left() const;

 private:
  Value source_;
  size_t position_ = 0;
};

template <typename Visit>
void ForEachItem(Runtime& runtime, const Value& source, Visit visit) {
  Iterator iterator(source);
  while (const std::optional<Value> item = iterator.Next(runtime)) visit(*item);
}

// Python's list(source), which the caller may reorder.
ListWriter Collect(Runtime& runtime, const Value& source);

// A view of a dict's keys, values or items.
Value ViewOf(Runtime& runtime, const Dict& dict, Flavor flavor);

// Python's len.
size_t Length(Runtime& runtime, const Value& value);

}  // namespace tokenfeed::jinja
