#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/text/byte_set.h"
#include "core/tokenizer/models/fragmenter.h"
#include "core/tokenizer/models/pair_filter.h"

namespace tokenfeed {

// The fragmenter for a model that has no pre-tokenizer, and whose tokens are whole characters.
class PhraseFragmenter final : public Fragmenter {
 public:
  // At first it cuts before every character that starts with one of `first_bytes`. Join removes
  // cuts.
  explicit PhraseFragmenter(const ByteSet& first_bytes);

  // Forbids cuts between the characters `left` and `right`. The tables are lossy, so this may also
  // forbid cuts between other pairs, which is safe.
  void Join(std::string_view left, std::string_view right);

  void FindCuts(std::string_view text, Buffer<uint32_t>& cuts) const override;
  bool CutsAtSeams() const override;

 private:
  // What to do between two bytes. kAsk means to look the two whole characters up in `joined_`. It
  // is for scripts with thousands of characters, where many pairs share the same two bytes.
  enum Verdict : uint8_t { kJoin, kCut, kAsk };

  static size_t IndexOf(uint8_t last, uint8_t first) { return size_t{first} << 8 | last; }

  std::vector<Verdict> by_bytes_;  // By the bytes on the two sides.
  PairFilter joined_;              // By the characters on the two sides.
};

}  // namespace tokenfeed
