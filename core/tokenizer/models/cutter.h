#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/text/byte_set.h"
#include "core/tokenizer/pre_tokenizers/splitter.h"

namespace tokenfeed {

// Cuts between any two characters that no token holds side by side. That gives a model that has no
// pre-tokenizer words short enough to cache.
class Cutter final : public Splitter {
 public:
  // Cuts before every character that starts with one of `first_bytes`, until told otherwise.
  explicit Cutter(const ByteSet& first_bytes);

  // Forbids cuts between two characters, and perhaps between some others.
  void Join(std::string_view left, std::string_view right);

  absl::Status Split(std::string_view text, uint32_t base, SplitScratch& scratch,
                     WordList& words) const override;
  AtSeam at_seam() const override;

 private:
  // kAsk is for scripts of thousands of characters, where two bytes tell too little.
  enum Verdict : uint8_t { kJoin, kCut, kAsk };

  static size_t IndexOf(uint8_t last, uint8_t first) { return size_t{first} << 8 | last; }
  static size_t HashOf(char32_t left, char32_t right);

  std::vector<Verdict> by_bytes_;  // By the bytes on the two sides.
  std::vector<bool> joined_;       // By the hash of the characters on the two sides.
};

}  // namespace tokenfeed
