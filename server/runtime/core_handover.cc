#include "server/runtime/core_handover.h"

#include <utility>

namespace tokenfeed::server {

void CoreHandover::Offer(pthread_t thread) {
  const int core = sched_getcpu();
  if (offered_ || core < 0 || pthread_getaffinity_np(thread, sizeof(usual_), &usual_) != 0) return;
  cpu_set_t only{};
  CPU_SET(core, &only);
  offered_ = pthread_setaffinity_np(thread, sizeof(only), &only) == 0;
}

void CoreHandover::Accept() {
  if (std::exchange(offered_, false)) sched_setaffinity(0, sizeof(usual_), &usual_);
}

}  // namespace tokenfeed::server
