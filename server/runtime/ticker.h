#pragma once

#include <stop_token>
#include <thread>
#include <utility>

#include "absl/synchronization/notification.h"
#include "absl/time/time.h"

namespace tokenfeed::server {

// A thread that calls `tick()` once a `period` until it is stopped.
template <typename Tick>
std::jthread StartTicker(absl::Duration period, Tick tick) {
  return std::jthread([period, tick = std::move(tick)](std::stop_token stop) mutable {
    absl::Notification stopped;
    const std::stop_callback on_stop(std::move(stop), [&] { stopped.Notify(); });
    while (!stopped.WaitForNotificationWithTimeout(period)) tick();
  });
}

}  // namespace tokenfeed::server
