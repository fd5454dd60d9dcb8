#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace tokenfeed {

// SentencePiece's compiled normalization rules: a map from short texts to their replacements.
// Immutable and thread-safe.
class Charsmap {
 public:
  struct Match {
    size_t size;                   // Of the key, in bytes.
    std::string_view replacement;  // Valid UTF-8, which lasts as long as the map.
  };

  // `bytes` need not be trusted: if damaged they are INVALID_ARGUMENT. None make an empty map.
  static absl::StatusOr<Charsmap> Parse(std::string_view bytes);

  // The shortest and the longest key that `text` starts with. Neither ends inside a character.
  std::optional<Match> ShortestPrefix(std::string_view text) const;
  std::optional<Match> LongestPrefix(std::string_view text) const;

  // Whether any key may start with these two bytes.
  bool HasKeyStartingWith(uint8_t first, uint8_t second) const;

  // Reports each match that ShortestPrefix can give for a key of at most `max_size` bytes. A small
  // trie can hold endless keys, so this fails with INVALID_ARGUMENT past a million or so.
  absl::Status ForEachShortestKey(
      size_t max_size,
      absl::FunctionRef<void(std::string_view key, std::string_view replacement)> visit) const;

 private:
  // A slot of the double-array trie, in the layout of the Darts-clone library.
  struct Unit {
    uint32_t bits;

    bool is_value() const { return bits >> 31 != 0; }
    uint32_t value() const { return bits & 0x7FFFFFFF; }
    bool has_label(uint8_t byte) const { return (bits & 0x800000FF) == byte; }
    bool ends_key() const { return (bits & 0x100) != 0; }
    uint32_t offset() const { return bits >> 10 << ((bits & 0x200) != 0 ? 8 : 0); }
  };

  // A node's children lie at `base` ^ their byte, and its value, if it ends a key, at `base`.
  struct Node {
    uint32_t base;
    bool ends_key;
  };

  Charsmap() = default;

  absl::Status Validate() const;
  Node NodeAt(uint32_t slot) const {
    return {slot ^ units_[slot].offset(), units_[slot].ends_key()};
  }
  Node Root() const { return {NodeAt(0).base, false}; }
  std::optional<Node> Child(Node node, uint8_t byte) const;
  std::string_view ReplacementOf(Node node) const;
  std::optional<Match> Prefix(std::string_view text, bool longest) const;

  std::vector<Unit> units_;   // In whole blocks of 256, so that no child lies outside.
  std::string replacements_;  // Each ends with a zero byte.
};

}  // namespace tokenfeed
