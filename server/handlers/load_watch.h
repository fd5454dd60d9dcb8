#pragma once

#include <optional>

#include "absl/time/time.h"

#include "core/base/supervisor.h"
#include "server/runtime/data_loads.h"

namespace tokenfeed::server {

// How many times a stream may reload a damaged cache for one batch before it fails. A cache that is
// damaged as fast as it is built will not get better.
inline constexpr int kMaxRepairs = 3;

// Paces a stream's polling of a DataLoad, and its reports of progress to the client.
class LoadWatch {
 public:
  // Polls `load`, and sets the time of the next poll. Returns its progress if that has changed and
  // is to be sent now: at most every 250 ms, and without delay once the load has succeeded.
  std::optional<Progress> Look(const DataLoad& load);

  // Stops polling, until the next Look.
  void Rest() {
    watched_ = nullptr;
    next_look_ = absl::InfiniteFuture();
  }

  // When to call Look again, or the infinite future after Rest.
  absl::Time due() const { return next_look_; }

 private:
  const void* watched_ = nullptr;  // Only compared, to notice when Look is given another load.
  absl::Time start_;
  absl::Time next_look_ = absl::InfiniteFuture();
  absl::Time next_progress_;
  std::optional<Progress> sent_;
};

}  // namespace tokenfeed::server
