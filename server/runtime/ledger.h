// Which calls are let in, and how much they may hold.

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

#include "server/runtime/account.h"
#include "server/runtime/limits.h"

namespace tokenfeed::server {

// The ledger of open calls and of the process's memory. That is in three parts:
//
// - What was resident when the ledger was made: the program, the tokenizers and the word caches.
// - What work has allocated since. Each allocation is entered in an Account before it is made.
// - The rest of the heap, which is called loose, as are tokenizers and caches that came later. Most
// of it is the transport's, and holds requests
//   as they arrive. It can only be measured, by Patrol. So can freed memory that is stranded, as
//   malloc cannot give it back.
//
// Thread-safe, as are its tickets.
class Ledger final : public Account::Lender {
 public:
  class Ticket;

  // What the transport and the server keep for any call.
  static constexpr uint64_t kCallBytes = 16 << 10;
  // An eighth of the bytes in flight is kept for calls that hold no more than this.
  static constexpr uint64_t kSmallCallBytes = 128 << 10;

  struct Usage {
    uint64_t inflight_bytes = 0;
    uint64_t streams = 0;
    uint64_t memory_bytes = 0;  // All three parts.
  };

  // `heap_bytes` tells how much the whole process has allocated. `limits` must outlive the ledger.
  Ledger(const Limits& limits, uint64_t resident_bytes, std::function<uint64_t()> heap_bytes);
  ~Ledger() = default;

  // Starts again from what is resident now, once the tokenizers are loaded. Only before any Patrol.
  void Settle(uint64_t resident_bytes);

  // What calls may take of --max-memory. A margin is left, for what malloc cannot give back and
  // what arrives between two patrols.
  uint64_t budget() const { return budget_; }
  // The memory that the process has when calls take all of the budget.
  uint64_t ceiling() const { return resident_ + budget_; }
  Usage usage() const;

  // The more an account has, the more it must leave for others, up to an eighth of the budget.
  // UNAVAILABLE if others have the room, and RESOURCE_EXHAUSTED if there could never be enough.
  absl::Status Approve(uint64_t own, uint64_t total) override;

  // Measures the loose memory, and ends calls: those that were chosen to make room for others, and
  // those whose requests are filling the memory as they arrive. For one thread to call every few
  // milliseconds. The process is known to need `least_resident_bytes`, whatever it has allocated.
  void Patrol(absl::Time now, uint64_t least_resident_bytes = 0);

  // Tells that the loose memory has grown for another cause than arriving requests. For the thread
  // that patrols.
  void ExcuseGrowth() { is_excused_ = true; }

  // Lets in no more but probes, waits up to `grace` for the calls to leave, and ends the rest.
  void Close(absl::Duration grace);

 private:
  using Measure = absl::FunctionRef<uint64_t(const Ticket&)>;

  bool MakeRoom(uint64_t needed, Measure measure) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status CheckRoomForStream() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status Overloaded() const;
  absl::Status OutOfMemory() const;
  absl::Status TooLarge(uint64_t bytes) const;
  uint64_t RoomForLargeCalls() const { return limits_.max_inflight_bytes / 8 * 7; }
  uint64_t Taken() const { return Account::Total() + loose_ + stranded_; }

  void MeasureLoose();
  std::vector<Ticket*> Arriving(absl::Time now, absl::Duration least_time, bool streams) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ShedArriving(absl::Time now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void AbortEnded() ABSL_LOCKS_EXCLUDED(mutex_);

  const Limits& limits_;
  const std::function<uint64_t()> heap_bytes_;
  std::atomic<uint64_t> resident_;
  std::atomic<uint64_t> budget_;
  uint64_t first_loose_ = 0;
  std::atomic<uint64_t> loose_ = 0;
  std::atomic<uint64_t> stranded_ = 0;

  // These belong to the thread that patrols.
  absl::Time measured_ = absl::InfinitePast();
  uint64_t resting_loose_ = 0;  // The least since requests last stopped arriving.
  bool is_excused_ = false;
  size_t streams_to_shed_ = 1;

  mutable absl::Mutex mutex_;
  absl::flat_hash_set<Ticket*> tickets_ ABSL_GUARDED_BY(mutex_);
  // Those that wait for their first request, which are few unless requests are large or late.
  absl::flat_hash_set<Ticket*> unread_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::function<void()>> aborts_ ABSL_GUARDED_BY(mutex_);
  Usage usage_ ABSL_GUARDED_BY(mutex_);
  size_t calls_ ABSL_GUARDED_BY(mutex_) = 0;  // The tickets that are not probes.
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

// One call's entry in the ledger. It is not for use within Worker::Run.
class Ledger::Ticket {
 public:
  // Ends the call with the status. It is called with no lock held, perhaps just after Leave.
  using Abort = std::function<void(const absl::Status&)>;

  enum class Kind {
    kUnary,
    kStream,
    kProbe,  // Health and reflection, which count against no limit of calls, and are never refused.
  };

  // What the call needs of its client before it can go on.
  enum class Wait {
    kNothing,
    kFirstRequest,
    kNextRequest,
    kReader,
    kReaderWhoWrites,  // As kReader, while further requests pile up in the transport.
  };

  // `account` is the call's, and must last until Leave.
  Ticket(Ledger& ledger, Kind kind, const Account& account)
      : ledger_(ledger), kind_(kind), account_(account) {}
  Ticket(const Ticket&) = delete;
  Ticket& operator=(const Ticket&) = delete;
  ~Ticket() { Leave().IgnoreError(); }

  // UNAVAILABLE if the server is full or closed. The rest is for calls that were let in.
  absl::Status Enter(Abort abort);

  // Makes the call hold `bytes` of messages in all. Holding less cannot fail. More is UNAVAILABLE
  // if other calls have the room, and RESOURCE_EXHAUSTED if there could never be enough.
  absl::Status Hold(uint64_t bytes);

  // Tells what the call waits for from now on.
  void Await(Wait wait);

  // Gives everything back. Returns the status that the call was ended with, if it was.
  absl::Status Leave();

 private:
  friend class Ledger;

  absl::Status Admit() ABSL_EXCLUSIVE_LOCKS_REQUIRED(ledger_.mutex_);
  absl::Status Resize(uint64_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(ledger_.mutex_);
  bool AwaitsRequest() const { return wait_ == Wait::kFirstRequest || wait_ == Wait::kNextRequest; }
  bool IsStalled(absl::Time now) const;
  void End(const absl::Status& status, absl::Time now)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(ledger_.mutex_);

  Ledger& ledger_;
  const Kind kind_;
  const Account& account_;
  // Guarded by the ledger's mutex.
  Abort abort_;
  uint64_t bytes_ = 0;
  Wait wait_ = Wait::kNothing;
  absl::Time since_;
  absl::Status ending_;
  absl::Time ended_;
};

}  // namespace tokenfeed::server
