#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/base/buffer.h"
#include "core/base/pacing.h"
#include "core/text/normal_forms.h"

namespace tokenfeed {

// Characters that Unicode normalization must treat together, such as a letter and its marks.
//
// As in the reference, sources (see Alignment) are assigned by position, and do not follow a mark
// that is reordered. Each resulting character uses up some number of the original characters, in
// their original order, and its source is the first of those. If it uses up none, as the second
// part of a decomposition does, its source is the last one used up before it.
class CombiningRun {
 public:
  explicit CombiningRun(unicode::Decomposition kind) : kind_(kind) {}

  void Clear() {
    parts_.clear();
    positions_.clear();
  }

  // Adds the decomposition of the character `code`, which lies at `position` of the input.
  void Add(char32_t code, size_t position);

  // Sorts each run of marks by combining class.
  void Reorder();

  // Composes what has been reordered.
  void Compose();

  // Calls `visit(char32_t code, uint32_t source)` for each resulting character.
  template <typename Visit>
  void ForEach(Visit visit) const {
    size_t used = 0;
    for (const Part& part : parts_) {
      CheckpointNear(&part - parts_.data());
      visit(part.code, positions_[part.uses > 0 || used == 0 ? used : used - 1]);
      used += part.uses;
    }
  }

 private:
  struct Part {
    char32_t code;
    uint32_t index;  // Before reordering.
    uint8_t combining_class;
    uint8_t uses;
  };

  unicode::Decomposition kind_;
  Buffer<Part> parts_;
  Buffer<uint32_t> positions_;
  std::u32string decomposition_;
};

}  // namespace tokenfeed
