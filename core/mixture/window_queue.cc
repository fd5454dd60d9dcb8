#include "core/mixture/window_queue.h"

#include <algorithm>
#include <utility>

namespace tokenfeed {

absl::StatusOr<std::shared_ptr<const SourceWindow>> WindowQueue::Present() {
  if (slots_.empty()) LoadAnother();
  Slot& slot = slots_.front();
  if (!slot.is_awaited) {
    slot.Poll();
    // A load that was started ahead may have failed for a reason that has since gone, so try again.
    if (!slot.window.ok()) slot = {slot.id, (*start_)(source_, slot.id)};
    slot.is_awaited = true;
  }
  slot.Poll();
  return slot.window;
}

void WindowQueue::Pop() {
  constexpr uint64_t kFewRecords = 1024;
  const SourceWindow& window = **slots_.front().window;
  if (source_->windows() == 1 && window.tokens().size() + window.rows() <= kFewRecords)
    whole_ = window.shared_tokens();
  slots_.pop_front();
}

WindowQueue::Outlook WindowQueue::Look(uint64_t step_rows) {
  constexpr size_t kMostSlots = 16;
  Outlook outlook;
  for (Slot& slot : slots_) {
    slot.Poll();
    if (!slot.window.ok() || slot.is_loading())
      return {slots_.front().window.status(), slot.is_loading()};
    outlook.rows += (*slot.window)->rows();
  }
  const uint64_t present = slots_.empty() ? 0 : (*slots_.front().window)->rows();
  const bool is_short = outlook.rows - present < std::max(present / 2, step_rows);
  outlook.wants_more =
      is_short && slots_.size() < kMostSlots && (passes_ == 0 || next_.pass < passes_);
  return outlook;
}

void WindowQueue::LoadAnother() {
  slots_.push_back(whole_ ? Slot{next_, nullptr, SourceWindow::Of(*source_, next_, whole_)}
                          : Slot{next_, (*start_)(source_, next_)});
  next_ = source_->After(next_);
}

}  // namespace tokenfeed
