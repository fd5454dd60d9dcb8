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

// Admits calls, and keeps them within two limits: --max-inflight-bytes for the messages that they
// hold, and --max-memory for the whole process. It counts the process's memory in three parts:
//
// - What was resident at the last Settle: the program, the tokenizers and the word caches.
// - What work has allocated since. Each allocation is charged to an Account before it is made.
// - What no account covers, which Patrol has to measure. "Loose" memory is the rest of the heap:
//   mostly the transport's buffers for requests that are still arriving, but also tokenizers and
//   caches that were added later. "Stranded" memory has been freed, but malloc cannot return it to
//   the system.
//
// Thread-safe, as are its tickets.
class Ledger final : public Account::Lender {
 public:
  class Ticket;

  // The fixed overhead that each call is assumed to have, in the transport and the server.
  static constexpr uint64_t kCallBytes = 16 << 10;
  // An eighth of --max-inflight-bytes is reserved for calls that hold no more than this.
  static constexpr uint64_t kSmallCallBytes = 128 << 10;

  struct Usage {
    uint64_t inflight_bytes = 0;
    uint64_t streams = 0;
    uint64_t memory_bytes = 0;  // All three parts.
  };

  // `heap_bytes` returns how much the whole process has allocated. `limits` must outlive the
  // ledger.
  Ledger(const Limits& limits, uint64_t resident_bytes, std::function<uint64_t()> heap_bytes);
  ~Ledger() = default;

  // Takes `resident_bytes` as the new baseline, and recomputes the budget. Call it once the
  // tokenizers are loaded, and before the first Patrol.
  void Settle(uint64_t resident_bytes);

  // The bytes that calls may use: --max-memory, less the baseline and a margin. The margin is for
  // memory that malloc cannot give back, and for requests that arrive between two patrols.
  uint64_t budget() const { return budget_; }
  // The memory that the process has when calls take all of the budget.
  uint64_t ceiling() const { return resident_ + budget_; }
  Usage usage() const;

  // Approves a charge if it fits in the budget, ending stalled calls if that makes it fit. An
  // account must leave four times its own size free for others, up to an eighth of the budget.
  // UNAVAILABLE if other calls have the memory, and RESOURCE_EXHAUSTED if there could never be
  // enough.
  absl::Status Approve(uint64_t own, uint64_t total) override;

  // Measures the loose memory, and aborts calls: those that were chosen to make room for others,
  // and those whose arriving requests are filling the memory. One thread must call it every few
  // milliseconds. `least_resident_bytes` is the resident size after trimming the heap, or 0 if that
  // is unknown; the part of it that the ledger cannot explain counts as stranded.
  void Patrol(absl::Time now, uint64_t least_resident_bytes = 0);

  // Keeps the recent growth of loose memory from being blamed on arriving requests, as when a
  // tokenizer was loaded. Only the thread that calls Patrol may call it.
  void ExcuseGrowth() { is_excused_ = true; }

  // Refuses all new calls except probes, waits up to `grace` for the open calls to finish, and
  // aborts the rest with UNAVAILABLE.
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
  // The lowest `loose_` since the last time that no call waited for its first request, or that
  // growth was excused. Anything above it is taken to be arriving requests.
  uint64_t resting_loose_ = 0;
  bool is_excused_ = false;
  size_t streams_to_shed_ = 1;

  mutable absl::Mutex mutex_;
  absl::flat_hash_set<Ticket*> tickets_ ABSL_GUARDED_BY(mutex_);
  // The tickets that wait for their first request. They are few unless requests are large or late.
  absl::flat_hash_set<Ticket*> unread_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::function<void()>> aborts_ ABSL_GUARDED_BY(mutex_);
  Usage usage_ ABSL_GUARDED_BY(mutex_);
  size_t calls_ ABSL_GUARDED_BY(mutex_) = 0;  // The tickets that are not probes.
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

// One call's entry in the ledger. Do not use it within Worker::Run, where an allocation made under
// the ledger's lock could call Approve, which takes that lock.
class Ledger::Ticket {
 public:
  // Ends the call with the given status. The ledger calls it with no lock held, and may do so just
  // after Leave.
  using Abort = std::function<void(const absl::Status&)>;

  enum class Kind {
    kUnary,
    kStream,
    // A health or reflection call. It is never refused, and takes nothing from the limits of other
    // calls. If too many are open, the one that has been idle the longest is ended.
    kProbe,
  };

  // What the call needs of its client before it can go on.
  enum class Wait {
    kNothing,
    kFirstRequest,
    kNextRequest,
    // The client must read a reply.
    kReader,
    kReaderWhoWrites,  // As kReader, while the client's further requests pile up in the transport.
  };

  // `account` is the call's, and must last until Leave.
  Ticket(Ledger& ledger, Kind kind, const Account& account)
      : ledger_(ledger), kind_(kind), account_(account) {}
  Ticket(const Ticket&) = delete;
  Ticket& operator=(const Ticket&) = delete;
  ~Ticket() { Leave().IgnoreError(); }

  // Admits the call, or returns UNAVAILABLE if the server is full or shutting down. Hold and Await
  // are only for calls that were admitted.
  absl::Status Enter(Abort abort);

  // Sets the total size of the messages that the call holds: Hold(100) and then Hold(30) leaves 30.
  // Lowering it cannot fail. Raising it is UNAVAILABLE if other calls have the room, and
  // RESOURCE_EXHAUSTED if there could never be enough.
  absl::Status Hold(uint64_t bytes);

  // Records what the call waits for from now on, and restarts the clock for --stall-timeout.
  void Await(Wait wait);

  // Removes the call from the ledger, and releases its bytes. Returns the error with which the
  // ledger ended the call, or OK if it did not. A second Leave does nothing.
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
