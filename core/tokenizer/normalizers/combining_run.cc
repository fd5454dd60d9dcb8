#include "core/tokenizer/normalizers/combining_run.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/pacing.h"

namespace tokenfeed {

void CombiningRun::Add(char32_t code, size_t position) {
  CheckpointNear(positions_.size());
  positions_.push_back(position);
  decomposition_.clear();
  unicode::Decompose(code, kind_, decomposition_);
  uint8_t uses = 1;
  for (const char32_t part : decomposition_) {
    parts_.push_back(
        {part, static_cast<uint32_t>(parts_.size()), unicode::CombiningClass(part), uses});
    uses = 0;
  }
}

void CombiningRun::Reorder() {
  const auto rank = [](const Part& part) { return std::pair(part.combining_class, part.index); };
  for (Part* first = parts_.begin(); first != parts_.end();) {
    CheckpointNear(first->index);
    Part* last = first;
    for (; last != parts_.end() && last->combining_class != 0; ++last) CheckpointNear(last->index);
    if (last - first > 1) PacedSort(std::span(first, last), rank);
    first = last == parts_.end() ? last : last + 1;
  }
}

void CombiningRun::Compose() {
  Part* starter = nullptr;
  Part* end = parts_.begin();
  for (const Part part : parts_) {
    Checkpoint();
    // Marks are in order, so only the last one left can stand between this part and the starter.
    const bool reaches_starter =
        starter != nullptr &&
        (starter == end - 1 || end[-1].combining_class < part.combining_class);
    if (const std::optional<char32_t> composite =
            reaches_starter ? unicode::Compose(starter->code, part.code) : std::nullopt) {
      starter->code = *composite;
      starter->uses += part.uses;
      continue;
    }
    if (part.combining_class == 0) starter = end;
    *end++ = part;
  }
  parts_.SetEnd(end);
}

}  // namespace tokenfeed
