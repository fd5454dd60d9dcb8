#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"

#include "core/base/buffer.h"
#include "core/text/byte_set.h"

namespace tokenfeed {

// The class masks of one 64-byte block of a text. A character's classes are set on all its bytes,
// and no class is set outside the text.
class ClassBlock {
 public:
  ClassBlock(const uint64_t* masks, ptrdiff_t stride) : masks_(masks), stride_(stride) {}

  // The bytes in class `c`.
  uint64_t Is(int c) const { return masks_[c + 1]; }

  // The bytes that lie `distance` bytes after one in class `c`.
  uint64_t Follows(int c, int distance = 1) const {
    return Is(c) << distance | masks_[c + 1 - stride_] >> (64 - distance);
  }

  // The bytes that lie just before one in class `c`.
  uint64_t Precedes(int c) const { return Is(c) >> 1 | masks_[c + 1 + stride_] << 63; }

  // The first byte of each run of class `c`.
  uint64_t Begins(int c) const { return Is(c) & ~Follows(c); }

  // The bytes that are not the first of their character.
  uint64_t continuations() const { return masks_[0]; }

 private:
  const uint64_t* masks_;
  ptrdiff_t stride_;
};

// The class masks of a text. Keeps its memory from one text to the next.
class ClassMasks {
 public:
  // The masks of block `index`. That may be one past the text's last block: no class is set there,
  // and Precedes must not be called on it.
  ClassBlock block(size_t index) const { return {masks_.data() + (index + 1) * stride_, stride_}; }

 private:
  friend class CharClasses;

  Buffer<uint64_t> masks_;
  ptrdiff_t stride_ = 0;
  Buffer<uint32_t> leads_;
  Buffer<char> stand_in_;
};

// Sorts characters into classes, numbered from 0, which may overlap. Immutable and thread-safe.
class CharClasses {
 public:
  // The classes of all characters from each key up to the next. The first key is 0.
  using Runs = std::map<char32_t, uint32_t>;

  // There are `count` classes, and bit c of a value in `runs` means class c. `runs` may hold at
  // most 64 different values.
  CharClasses(int count, const Runs& runs);
  // Takes milliseconds, as it asks about every code point.
  CharClasses(int count, absl::FunctionRef<uint32_t(char32_t)> classes_of);

  uint32_t Of(char32_t code) const { return palette_[palette_index_[code]]; }

  // Classifies valid UTF-8 `text`.
  void Match(std::string_view text, ClassMasks& masks) const;

 private:
  std::string_view StandInFor(std::string_view text, ClassMasks& masks) const;

  std::vector<uint32_t> palette_;
  std::vector<uint8_t> palette_index_;
  // Which bytes of the stand-in text (see the source file) are continuation bytes, and then which
  // are in each class.
  std::vector<ByteSet> sets_;
};

}  // namespace tokenfeed
