#include "core/tokenizer/word_queue.h"

#include <algorithm>

namespace tokenfeed {

void WordQueue::AddWords(const WordList& more, uint32_t shift) {
  const auto shifted = [shift](uint32_t position) { return position + shift; };
  std::ranges::transform(more.starts, words.starts.Extend(more.size()), shifted);
  std::ranges::transform(more.ends, words.ends.Extend(more.size()), shifted);
}

void WordQueue::Number(int32_t first, int32_t step) {
  const size_t count = words.size() - numbers.size();
  int32_t* out = numbers.Extend(count);
  for (size_t i = 0; i < count; ++i, first += step) out[i] = first;
}

}  // namespace tokenfeed
