#pragma once

#include <pthread.h>
#include <sched.h>

namespace tokenfeed::server {

// Passes a core from a thread that is about to sleep to one that is about to wake. Left to itself,
// the kernel sees every core as busy, often queues the woken thread behind another worker, and lets
// this core idle until its next tick. Where the system refuses, nothing is done.
class CoreHandover {
 public:
  // Confines `thread`, which is asleep, to the caller's core.
  void Offer(pthread_t thread);
  // For that thread, once it is awake. Undoes any Offer.
  void Accept();

 private:
  bool offered_ = false;
  cpu_set_t usual_{};
};

}  // namespace tokenfeed::server
