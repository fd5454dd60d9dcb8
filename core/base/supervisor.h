#pragma once

#include <cstdint>

#include "core/base/executor.h"

namespace tokenfeed {

// How far the files have been tokenized, in their bytes on disk.
struct Progress {
  uint64_t bytes_read = 0;
  uint64_t bytes_total = 0;

  friend bool operator==(Progress, Progress) = default;
};

// The executor for long work, such as tokenizing a data set, to which that work also reports its
// progress. The work is cancelled by Interrupted at a checkpoint, or by an error from ForEach.
// Thread-safe.
class Supervisor : public Executor {
 public:
  // May be called with a lock held, and so must pass no checkpoint.
  virtual void Report(Progress progress) = 0;
};

}  // namespace tokenfeed
