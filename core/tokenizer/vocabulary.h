#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

#include "core/base/buffer.h"
#include "core/text/span.h"

namespace tokenfeed {

using TokenId = uint32_t;

// Ids lie below this, eight times the largest published vocabulary, so that tables can pack them.
inline constexpr TokenId kIdLimit = (1 << 21) - 1;

// Tokens' texts and ids, looked up either way. Ids may have gaps. Thread-safe once filled.
class Vocabulary {
 public:
  // If a text is added twice, Find returns its later id; if an id is, TextOf returns its later
  // text. An id from kIdLimit on is INVALID_ARGUMENT. Invalidates the views returned so far.
  absl::Status Add(std::string_view text, uint64_t id);

  std::optional<TokenId> Find(std::string_view text) const;

  std::optional<std::string_view> TextOf(TokenId id) const {
    if (id >= entry_of_id_.size() || entry_of_id_[id] == kNone) return std::nullopt;
    return Text(entries_[entry_of_id_[id]]);
  }

  // The number of distinct texts.
  size_t size() const { return size_; }

  // One more than the highest id.
  TokenId id_limit() const { return entry_of_id_.size(); }

  // Calls `visit(text, id)` for each distinct text, in the order of adding.
  template <typename Visitor>
  void ForEach(Visitor visit) const {
    for (const Entry& entry : entries_) {
      if (!entry.superseded) visit(Text(entry), entry.id);
    }
  }

 private:
  static constexpr uint32_t kNone = ~uint32_t{0};

  struct Entry {
    Span text;
    TokenId id : 31;
    bool superseded : 1;
  };
  struct Slot {
    uint32_t hash = 0;
    uint32_t entry = kNone;
  };

  std::string_view Text(const Entry& entry) const {
    return entry.text.In({bytes_.data(), bytes_.size()});
  }
  size_t SlotFor(std::string_view text, uint32_t hash) const;
  void Grow();

  Buffer<char> bytes_;
  std::vector<Entry> entries_;
  std::vector<uint32_t> entry_of_id_;
  std::vector<Slot> slots_ = std::vector<Slot>(16);
  size_t size_ = 0;
};

}  // namespace tokenfeed
