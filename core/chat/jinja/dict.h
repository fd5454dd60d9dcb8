#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/chat/jinja/runtime.h"
#include "core/chat/jinja/value.h"

namespace tokenfeed::jinja {

struct Entry {
  Value key;
  Value value;
};

// Keys and values in the order in which the keys were first set. Templates cannot change a dict, so
// it has a fixed capacity.
class Dict {
 public:
  // Room for `capacity` keys.
  static Dict* Make(Runtime& runtime, size_t capacity);
  // A copy of `other`, with room for `more` keys.
  static Dict* Make(Runtime& runtime, const Dict& other, size_t more);

  std::span<const Entry> entries() const { return {entries_, size_}; }

  // Null if the key is absent. Throws Failure for a key that Python cannot hash, such as a list.
  const Value* Find(Runtime& runtime, const Value& key) const;
  const Value* Find(Runtime& runtime, std::string_view key) const {
    return Find(runtime, Value::Text(key));
  }

  // Returns whether the key is new, in which case the dict must have room for it. It does not call
  // Runtime::NoteMutation; a caller that changes an older dict must.
  bool Set(Runtime& runtime, const Value& key, const Value& value);

 private:
  // The entry with this key, or `size_`. With an index, `slot` is set to where it is or belongs.
  uint32_t Locate(Runtime& runtime, const Value& key, uint32_t*& slot) const;

  Entry* entries_ = nullptr;
  uint32_t size_ = 0;
  // Only a large dict has this hash table. A slot holds an entry's position plus 1, or 0.
  std::span<uint32_t> index_;
};

}  // namespace tokenfeed::jinja
