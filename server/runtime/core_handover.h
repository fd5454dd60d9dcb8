#pragma once

#include <pthread.h>
#include <sched.h>

namespace tokenfeed::server {

// Passes a CPU core from a thread that is about to sleep to one that is about to wake. Left to
// itself, the kernel sees every core as busy, often queues the woken thread behind another busy
// one, and lets this core idle until its next tick. If the system refuses to set the affinity,
// nothing is done.
class CoreHandover {
 public:
  // Confines `thread`, which is asleep, to the caller's core.
  void Offer(pthread_t thread);
  // Restores the affinity that Offer changed, if it did. The woken thread calls this itself.
  void Accept();

 private:
  bool offered_ = false;
  cpu_set_t usual_{};
};

}  // namespace tokenfeed::server
