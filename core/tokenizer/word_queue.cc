#include "core/tokenizer/word_queue.h"

#include <algorithm>
#include <numeric>

#include "core/base/pacing.h"

namespace tokenfeed {

void WordQueue::AddWords(const WordList& more, std::span<const uint32_t> cuts, uint32_t shift,
                         std::optional<int32_t> first_number) {
  const size_t most = more.size() + cuts.size();
  uint32_t* starts = words.starts.Room(most);
  uint32_t* ends = words.ends.Room(most);
  int32_t* number = first_number ? numbers.Room(most) : nullptr;
  size_t cut = 0;
  size_t part_end = std::min(kPartSize, cuts.size());
  size_t word = 0;
  for (; word < more.size() && cut < cuts.size(); ++word) {
    CheckpointNear(word);
    const auto [start, end] = more[word];
    const uint32_t* first = starts;
    *starts++ = start + shift;
    while (true) {
      for (; cut < part_end && cuts[cut] < end; ++cut) {
        if (cuts[cut] > start) *starts++ = *ends++ = cuts[cut] + shift;
      }
      if (cut < part_end || cut == cuts.size()) break;
      Checkpoint();
      part_end = std::min(cut + kPartSize, cuts.size());
    }
    *ends++ = end + shift;
    if (first_number)
      number = PacedFill(number, starts - first, *first_number + static_cast<int32_t>(word));
  }

  const size_t uncut = more.size() - word;
  ForEachPart(uncut, [&](size_t first, size_t end) {
    const auto copy = [&](const uint32_t* from, uint32_t* to) {
      std::transform(from + first, from + end, to + first,
                     [shift](uint32_t at) { return at + shift; });
    };
    copy(more.starts.data() + word, starts);
    copy(more.ends.data() + word, ends);
    if (!first_number) return;
    std::iota(number + first, number + end, *first_number + static_cast<int32_t>(word + first));
  });
  words.starts.SetEnd(starts + uncut);
  words.ends.SetEnd(ends + uncut);
  if (first_number) numbers.SetEnd(number + uncut);
}

}  // namespace tokenfeed
