#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace tokenfeed {

// Finds which of a fixed set of byte strings a text begins with, at one array look-up a byte (a
// double-array trie). Immutable and thread-safe.
class Trie {
 public:
  using Entry = std::pair<std::string_view, uint32_t>;

  // An entry is a key and its value, which must not be ~0. If a key is repeated its last value
  // wins, and an empty key is ignored. INVALID_ARGUMENT past about eight million distinct prefixes.
  static absl::StatusOr<Trie> Build(std::vector<Entry> entries);

  // Calls `visit(size, value)` for each key that `text` begins with, shortest first.
  template <typename Visitor>
  void ForEachPrefix(std::string_view text, Visitor visit) const {
    uint32_t base = kRootBase;
    for (size_t size = 0; size < text.size();) {
      const auto byte = static_cast<uint8_t>(text[size++]);
      const Node node = nodes_[base ^ byte];
      if (node.label != byte) return;
      if (node.value != kNoValue) visit(size, node.value);
      base = node.base;
    }
  }

  struct Match {
    size_t size = 0;  // 0 if there is none.
    uint32_t value = 0;
  };

  Match LongestPrefix(std::string_view text) const {
    Match longest;
    ForEachPrefix(text, [&](size_t size, uint32_t value) { longest = {size, value}; });
    return longest;
  }

 private:
  class Builder;

  static constexpr uint32_t kNoValue = ~uint32_t{0};
  static constexpr uint32_t kNoLabel = 256;
  // The first block of 256 nodes stays empty, for leaves to point at.
  static constexpr uint32_t kRootBase = 256;

  // A node's child for `byte` is at index base ^ byte, and has `byte` as its label. No two parents
  // share a base, so a node found there with that label cannot be another's child.
  struct Node {
    uint32_t label : 9 = kNoLabel;
    uint32_t base : 23 = 0;
    uint32_t value = kNoValue;
  };

  explicit Trie(std::vector<Node> nodes) : nodes_(std::move(nodes)) {}

  std::vector<Node> nodes_;
};

}  // namespace tokenfeed
