#include "core/chat/jinja/ownership.h"

#include "core/chat/jinja/failure.h"

namespace tokenfeed::jinja {

void Ownership::End() {
  const Iteration& ended = *innermost_;
  innermost_ = ended.outer;
  const uint32_t written = ended.latest_written != 0 ? ended.latest_written : ended.first_nested;
  if (ended.owner > messages_) {
    const uint32_t heir = written != 0 ? written : Current();
    provisional_[ended.owner - messages_ - 1] = heir;
  }
  if (written == 0 || innermost_ == nullptr) return;
  if (innermost_->first_nested == 0) innermost_->first_nested = written;
  const uint32_t host = innermost_->message != 0 ? innermost_->message : Current();
  if (host != written) hosts_[written] = host;
}

uint32_t Ownership::NewProvisional() {
  constexpr size_t kMostOwners = (1 << 28) - 1;  // See Origin::owner.
  if (messages_ + provisional_.size() >= kMostOwners) {
    throw Failure(Failure::Kind::kLimit, InvalidArgument("it has too many loop iterations"));
  }
  provisional_.push_back(0);
  return innermost_->owner = messages_ + provisional_.size();
}

}  // namespace tokenfeed::jinja
