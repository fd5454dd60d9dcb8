#pragma once

#include <cstdint>

#include "absl/status/status.h"

#include "core/base/executor.h"

namespace tokenfeed {

// How far the files have been tokenized, in their bytes on disk.
struct Progress {
  uint64_t bytes_read = 0;
  uint64_t bytes_total = 0;

  friend bool operator==(Progress, Progress) = default;
};

// Lends threads to long work, hears of its progress, and may call it off. Thread-safe.
class Supervisor : public Executor {
 public:
  // An error once the work should stop.
  virtual absl::Status CheckWanted() = 0;
  virtual void Report(Progress progress) = 0;
};

}  // namespace tokenfeed
