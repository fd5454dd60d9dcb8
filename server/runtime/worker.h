#pragma once

#include "absl/status/status.h"

#include "core/base/executor.h"
#include "core/base/work_context.h"

namespace tokenfeed::server {

// A task's handle to the scheduler. ForEach may be called only within Run, and spreads slices over
// the workers that have nothing more urgent to do.
class Worker : public Executor, protected WorkContext {
 public:
  // Calls `work()` and returns its Status or StatusOr. The work's allocations are charged to the
  // job's account, and it may be paused at its checkpoints. If it is stopped or throws, the result
  // is an error that tells why, and the job's other work is stopped too. Code that cannot survive
  // an exception, such as gRPC's, must be called outside Run.
  template <typename Work>
  auto Run(Work&& work) -> decltype(work()) {
    try {
      const Scope scope(this);
      Checkpoint();
      return work();
    } catch (...) {
      return Fail();
    }
  }

  // Whether the task runs on the thread that posted it, and so must be brief.
  virtual bool is_borrowed() const = 0;

 protected:
  using WorkContext::WorkContext;

  // Stops the job for the exception that is being handled, and returns the job's status.
  virtual absl::Status Fail() = 0;
};

}  // namespace tokenfeed::server
