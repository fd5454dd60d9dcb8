// Which calls are let in, and how much they may hold.

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

#include "server/runtime/limits.h"

namespace tokenfeed::server {

// The ledger of open calls and the bytes that they hold. Thread-safe, as are its tickets.
class Admission {
 public:
  class Ticket;

  // What gRPC and the server keep for any call.
  static constexpr uint64_t kCallBytes = 16 << 10;
  // An eighth of the bytes in flight is kept for calls that hold no more than this.
  static constexpr uint64_t kSmallCallBytes = 128 << 10;

  struct Usage {
    uint64_t bytes = 0;
    uint64_t streams = 0;
  };

  // `heap_bytes` tells how much the whole process has allocated.
  Admission(const Limits& limits, std::function<uint64_t()> heap_bytes);

  Usage usage() const;

  // Ends stalled calls if others were refused since the last patrol, and calls whose requests are
  // filling the memory as they arrive. For one thread to call every few milliseconds.
  void Patrol(absl::Time now);

  // Lets no more in, waits up to `grace` for those inside to leave, and ends the rest.
  void Close(absl::Duration grace);

 private:
  using Endings = std::vector<std::function<void()>>;

  void EndStalled(absl::Time now, Endings& endings) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void EndArriving(absl::Time now, uint64_t heap, Endings& endings)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::vector<Ticket*> Arriving(absl::Time now) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Limits& limits_;
  const std::function<uint64_t()> heap_bytes_;
  const uint64_t first_heap_;

  mutable absl::Mutex mutex_;
  absl::flat_hash_set<Ticket*> tickets_ ABSL_GUARDED_BY(mutex_);
  Usage usage_ ABSL_GUARDED_BY(mutex_);
  Usage shortfall_ ABSL_GUARDED_BY(mutex_);  // Of the calls refused since the last patrol.
  // The heap apart from calls, for as long as requests have been arriving without a break.
  uint64_t resting_heap_ ABSL_GUARDED_BY(mutex_) = UINT64_MAX;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

// One call's entry in the ledger.
class Admission::Ticket {
 public:
  // Ends the call with the status. It is called with no lock held, perhaps just after Leave.
  using Abort = std::function<void(const absl::Status&)>;

  enum class Wait {
    kNothing,
    kFirstRequest,
    kClient,  // To take a reply, or to send a further request.
  };

  Ticket(Admission& admission, bool is_stream) : admission_(admission), is_stream_(is_stream) {}
  Ticket(const Ticket&) = delete;
  Ticket& operator=(const Ticket&) = delete;
  ~Ticket() { Leave().IgnoreError(); }

  // UNAVAILABLE if the server is full or closed. The rest is for calls that were let in.
  absl::Status Enter(Abort abort);

  // Makes the call hold `bytes` in all. Holding less cannot fail. More is UNAVAILABLE if other
  // calls have the room, and RESOURCE_EXHAUSTED if there could never be enough.
  absl::Status Hold(uint64_t bytes);

  // Tells what the call waits for from now on.
  void Await(Wait wait);

  // Gives everything back. Returns the status that the call was ended with, if it was.
  absl::Status Leave();

 private:
  friend class Admission;

  absl::Status Resize(uint64_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(admission_.mutex_);
  void End(const absl::Status& status, Endings& endings);

  Admission& admission_;
  const bool is_stream_;
  // Guarded by the ledger's mutex.
  Abort abort_;
  uint64_t bytes_ = 0;
  Wait wait_ = Wait::kNothing;
  absl::Time since_;
  absl::Status ending_;
};

}  // namespace tokenfeed::server
