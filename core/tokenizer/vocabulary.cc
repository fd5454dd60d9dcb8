#include "core/tokenizer/vocabulary.h"

#include "absl/hash/hash.h"

#include "core/base/status.h"

namespace tokenfeed {
namespace {

uint32_t HashOf(std::string_view text) {
  return absl::Hash<absl::string_view>()({text.data(), text.size()});
}

}  // namespace

absl::Status Vocabulary::Add(std::string_view text, uint64_t id) {
  if (id >= kIdLimit) {
    return InvalidArgument("token %s has id %d, but ids must lie below %d", Quoted(text), id,
                           kIdLimit);
  }
  if (2 * size_ >= slots_.size()) Grow();
  const uint32_t hash = HashOf(text);
  Slot& slot = slots_[SlotFor(text, hash)];
  if (slot.entry == kNone) {
    ++size_;
  } else {
    entries_[slot.entry].superseded = true;
  }
  slot = {hash, static_cast<uint32_t>(entries_.size())};
  if (id >= entry_of_id_.size()) entry_of_id_.resize(id + 1, kNone);
  entry_of_id_[id] = slot.entry;
  const uint32_t start = bytes_.size();
  bytes_.Append(text);
  entries_.push_back(
      {{start, static_cast<uint32_t>(bytes_.size())}, static_cast<TokenId>(id), false});
  return absl::OkStatus();
}

std::optional<TokenId> Vocabulary::Find(std::string_view text) const {
  const uint32_t entry = slots_[SlotFor(text, HashOf(text))].entry;
  if (entry == kNone) return std::nullopt;
  return TokenId{entries_[entry].id};
}

size_t Vocabulary::SlotFor(std::string_view text, uint32_t hash) const {
  const size_t mask = slots_.size() - 1;
  for (size_t at = hash & mask;; at = (at + 1) & mask) {
    const Slot& slot = slots_[at];
    if (slot.entry == kNone || (slot.hash == hash && Text(entries_[slot.entry]) == text)) return at;
  }
}

void Vocabulary::Grow() {
  std::vector<Slot> slots(2 * slots_.size());
  const size_t mask = slots.size() - 1;
  for (const Slot& slot : slots_) {
    if (slot.entry == kNone) continue;
    size_t at = slot.hash & mask;
    while (slots[at].entry != kNone) at = (at + 1) & mask;
    slots[at] = slot;
  }
  slots_ = std::move(slots);
}

}  // namespace tokenfeed
