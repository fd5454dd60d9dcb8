#pragma once

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace tokenfeed {

// Where the core runs work that can be sliced. The core starts no threads of its own.
class Executor {
 public:
  virtual ~Executor() = default;

  // Calls `slice(i)` for each i below `count`, perhaps from several threads, and returns when no
  // call is running. An error, such as CANCELLED, means that some slices were left out. A slice
  // should take well under a millisecond, and must not call ForEach itself.
  virtual absl::Status ForEach(size_t count, absl::FunctionRef<void(size_t)> slice) = 0;
};

// Runs every slice on the calling thread, in order.
class InlineExecutor final : public Executor {
 public:
  absl::Status ForEach(size_t count, absl::FunctionRef<void(size_t)> slice) override {
    for (size_t i = 0; i < count; ++i) slice(i);
    return absl::OkStatus();
  }
};

}  // namespace tokenfeed
