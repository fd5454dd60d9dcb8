#include "core/feed/backlog.h"

#include <utility>

#include "core/base/pacing.h"

namespace tokenfeed {

void Backlog::Hold(HeldExcerpt held) {
  if (waiting_.empty() || waiting_.back().excerpt.input_index != held.excerpt.input_index)
    ++inputs_;
  tokens_ += held.excerpt.length();
  PacedMakeRoom(waiting_);
  waiting_.push_back(std::move(held));
}

std::vector<HeldExcerpt> Backlog::Release() {
  inputs_ = 0;
  tokens_ = 0;
  std::vector<HeldExcerpt> released = std::exchange(waiting_, {});
  waiting_.reserve(released.size());
  return released;
}

Buffer<uint32_t> Backlog::WaitingLengths() const {
  Buffer<uint32_t> lengths;
  PacedForEach(waiting_,
               [&](const HeldExcerpt& held) { lengths.push_back(held.excerpt.length()); });
  return lengths;
}

}  // namespace tokenfeed
