#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "absl/time/time.h"

namespace tokenfeed::server {

// A thread that calls functions at given times. They must be brief. Thread-safe.
class Timers {
 public:
  using Id = std::pair<absl::Time, uint64_t>;

  Timers();
  // Drops the timers that have not rung.
  ~Timers();

  Id Set(absl::Time due, std::function<void()> ring);
  // Cancels a timer without waiting. If it was already due, its function may still run during or
  // after this call.
  void Cancel(Id id);

 private:
  void Run();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<Id, std::function<void()>> timers_;
  uint64_t count_ = 0;
  bool stopping_ = false;
  std::jthread thread_;
};

}  // namespace tokenfeed::server
