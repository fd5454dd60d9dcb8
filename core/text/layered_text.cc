#include "core/text/layered_text.h"

#include <algorithm>

#include "core/base/pacing.h"
#include "core/text/utf8.h"

namespace tokenfeed {

void LayeredText::MapBack(std::span<Span> spans) {
  if (!changed()) return;
  // Until the last loop, a start may hold Alignment::kBeforeText (-1) as an unsigned number. An end
  // that maps to kBeforeText becomes 0.
  for (size_t layer = layer_count_; layer-- > 0;) {
    Alignment& alignment = layers_[layer];
    PacedForEach(spans, [&](Span& span) {
      span.start = alignment.SourceOf(static_cast<int32_t>(span.start));
    });
    PacedForEach(spans, [&](Span& span) {
      span.end = alignment.SourceOf(static_cast<int32_t>(span.end) - 1) + 1;
    });
  }
  PacedForEach(spans, [&](Span& span) {
    span.start = utf8::Floor(original_, std::max(static_cast<int32_t>(span.start), 0));
    span.end = utf8::Ceil(original_, span.end);
  });
}

}  // namespace tokenfeed
