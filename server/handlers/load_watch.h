#pragma once

#include <optional>

#include "absl/time/time.h"

#include "core/base/supervisor.h"
#include "server/runtime/data_loads.h"

namespace tokenfeed::server {

// How often a stream loads its tokens again for one batch. A cache that is damaged as fast as it is
// built will not get better.
inline constexpr int kMaxRepairs = 3;

// A stream's wait for a load: when to look at it again, and what progress to tell the client.
class LoadWatch {
 public:
  // Looks at the load that is awaited, and returns any progress that is to be sent now. The last of
  // it comes as the load ends.
  std::optional<Progress> Look(const DataLoad& load);

  // Nothing is awaited any more.
  void Rest() {
    watched_ = nullptr;
    next_look_ = absl::InfiniteFuture();
  }

  // As Stream::due.
  absl::Time due() const { return next_look_; }

 private:
  const void* watched_ = nullptr;  // Only to tell it from the next.
  absl::Time start_;
  absl::Time next_look_ = absl::InfiniteFuture();
  absl::Time next_progress_;
  std::optional<Progress> sent_;
};

}  // namespace tokenfeed::server
