#include "server/runtime/timers.h"

#include <algorithm>

#include "absl/time/clock.h"

namespace tokenfeed::server {

Timers::Timers() : thread_([this] { Run(); }) {}

Timers::~Timers() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_one();
}

Timers::Id Timers::Set(absl::Time due, std::function<void()> ring) {
  const std::scoped_lock lock(mutex_);
  const auto timer = timers_.emplace(Id{due, ++count_}, std::move(ring)).first;
  if (timer == timers_.begin()) changed_.notify_one();
  return timer->first;
}

void Timers::Cancel(Id id) {
  const std::scoped_lock lock(mutex_);
  timers_.erase(id);
}

void Timers::Run() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    absl::Duration left = absl::Hours(1);
    if (!timers_.empty()) left = std::min(left, timers_.begin()->first.first - absl::Now());
    if (left > absl::ZeroDuration()) {
      changed_.wait_for(lock, absl::ToChronoNanoseconds(left));
      continue;
    }
    std::function<void()> ring = std::move(timers_.extract(timers_.begin()).mapped());
    lock.unlock();
    std::exchange(ring, nullptr)();
    lock.lock();
  }
}

}  // namespace tokenfeed::server
