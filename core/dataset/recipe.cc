#include "core/dataset/recipe.h"

#include <algorithm>
#include <utility>

#include "core/dataset/describe.h"

namespace tokenfeed {

bool Columns::Has(Column::Kind kind) const {
  return std::ranges::count(parts, kind, &Column::kind) > 0;
}

EncodeOptions Recipe::StoredOptions() const {
  using enum Column::Kind;
  EncodeOptions stored = options;
  stored.loss_mask = columns.Has(kPromptCompletion) || columns.Has(kChat) || columns.Has(kTokenIds);
  return stored;
}

std::string Recipe::Key() const {
  Description out;
  Describe(*this, out);
  out.Add("offsets", options.offsets ? 1 : 0);
  out.Add("word_ids", options.word_ids ? 1 : 0);
  return std::move(out).Finish();
}

}  // namespace tokenfeed
