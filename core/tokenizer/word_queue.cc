#include "core/tokenizer/word_queue.h"

#include <algorithm>
#include <numeric>

namespace tokenfeed {

void WordQueue::AddWords(const WordList& more, std::span<const uint32_t> cuts, uint32_t shift,
                         std::optional<int32_t> first_number) {
  const size_t most = more.size() + cuts.size();
  uint32_t* starts = words.starts.Room(most);
  uint32_t* ends = words.ends.Room(most);
  int32_t* number = first_number ? numbers.Room(most) : nullptr;
  auto cut = cuts.begin();
  size_t word = 0;
  for (; word < more.size() && cut != cuts.end(); ++word) {
    const auto [start, end] = more[word];
    const uint32_t* first = starts;
    *starts++ = start + shift;
    for (; cut != cuts.end() && *cut < end; ++cut) {
      if (*cut > start) *starts++ = *ends++ = *cut + shift;
    }
    *ends++ = end + shift;
    if (first_number) number = std::fill_n(number, starts - first, *first_number + word);
  }

  const auto shifted = [shift](uint32_t position) { return position + shift; };
  words.starts.SetEnd(
      std::transform(more.starts.begin() + word, more.starts.end(), starts, shifted));
  words.ends.SetEnd(std::transform(more.ends.begin() + word, more.ends.end(), ends, shifted));
  if (!first_number) return;
  numbers.SetEnd(number + (more.size() - word));
  std::iota(number, numbers.end(), *first_number + static_cast<int32_t>(word));
}

}  // namespace tokenfeed
