#include "server/handlers/load_watch.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"

namespace tokenfeed::server {

std::optional<Progress> LoadWatch::Look(const DataLoad& load) {
  constexpr absl::Duration kProgressInterval = absl::Milliseconds(250);
  const absl::Time now = absl::Now();
  if (std::exchange(watched_, &load) != &load) start_ = now;
  // Polling at an eighth of the time waited so far keeps the added delay in proportion to the
  // load's length.
  next_look_ = now + std::clamp((now - start_) / 8, absl::Milliseconds(1), absl::Milliseconds(50));
  const DataLoad::State state = load.state();
  if (!state.result.ok() || state.progress == sent_ || (!state.has_ended() && now < next_progress_))
    return std::nullopt;
  next_progress_ = now + kProgressInterval;
  return sent_ = state.progress;
}

}  // namespace tokenfeed::server
