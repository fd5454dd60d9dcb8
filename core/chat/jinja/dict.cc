#include "core/chat/jinja/dict.h"

#include <bit>

#include "core/base/pacing.h"
#include "core/chat/jinja/comparison.h"

namespace tokenfeed::jinja {

Dict* Dict::Make(Runtime& runtime, size_t capacity) {
  constexpr size_t kMostUnindexed = 16;
  Dict* const dict = runtime.New<Dict>();
  dict->entries_ = runtime.Allocate<Entry>(capacity);
  if (capacity > kMostUnindexed) {
    const size_t slots = std::bit_ceil(2 * capacity);
    dict->index_ = {runtime.Allocate<uint32_t>(slots), slots};
    PacedFill(dict->index_.data(), slots, 0);
  }
  return dict;
}

Dict* Dict::Make(Runtime& runtime, const Dict& other, size_t more) {
  Dict* const dict = Make(runtime, other.size_ + more);
  for (const Entry& entry : other.entries()) dict->Set(runtime, entry.key, entry.value);
  return dict;
}

uint32_t Dict::Locate(Runtime& runtime, const Value& key, uint32_t*& slot) const {
  if (!index_.empty()) {
    for (size_t hash = Hash(runtime, key);; ++hash) {
      slot = &index_[hash & (index_.size() - 1)];
      if (*slot == 0) return size_;
      if (Equal(runtime, entries_[*slot - 1].key, key)) return *slot - 1;
    }
  }
  uint32_t position = 0;
  if (key.is(Kind::kText)) {
    runtime.SpendOnBytes(size_t{key.size} * size_);
    const auto matches = [&](const Value& other) {
      return other.is(Kind::kText) && other.text() == key.text();
    };
    while (position < size_ && !matches(entries_[position].key)) ++position;
    return position;
  }
  Hash(runtime, key);  // Throws if the key is unhashable.
  while (position < size_ && !Equal(runtime, entries_[position].key, key)) ++position;
  return position;
}

const Value* Dict::Find(Runtime& runtime, const Value& key) const {
  uint32_t* slot = nullptr;
  const uint32_t position = Locate(runtime, key, slot);
  return position < size_ ? &entries_[position].value : nullptr;
}

bool Dict::Set(Runtime& runtime, const Value& key, const Value& value) {
  uint32_t* slot = nullptr;
  if (const uint32_t position = Locate(runtime, key, slot); position < size_) {
    entries_[position].value = value;
    return false;
  }
  entries_[size_++] = {key, value};
  if (slot != nullptr) *slot = size_;
  return true;
}

}  // namespace tokenfeed::jinja
