// How the ledger grants and refuses room. Patrol is in ledger_patrol.cc.

#include "server/runtime/ledger.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"

#include "core/base/status.h"

namespace tokenfeed::server {
namespace {

constexpr absl::StatusCode kUnavailable = absl::StatusCode::kUnavailable;
constexpr absl::StatusCode kExhausted = absl::StatusCode::kResourceExhausted;

// What an ended call still holds counts as free for this long, as the call is about to release it.
constexpr absl::Duration kLeavingTime = absl::Seconds(1);
constexpr uint64_t kLeastProbes = 1024;

uint64_t Less(uint64_t from, uint64_t amount) { return from - std::min(from, amount); }

uint64_t BudgetOf(uint64_t free) {
  constexpr uint64_t kUsualMargin = 64 << 20;
  return free - std::max(free / 8, std::min(free / 2, kUsualMargin));
}

absl::Status ShuttingDown() { return absl::UnavailableError("the server is shutting down"); }

const char* OriginOfInflight(const Limits& limits) {
  return limits.max_inflight_bytes == limits.max_memory / 2 ? ", half of --max-memory" : "";
}

}  // namespace

Ledger::Ledger(const Limits& limits, uint64_t resident_bytes, std::function<uint64_t()> heap_bytes)
    : limits_(limits), heap_bytes_(std::move(heap_bytes)) {
  Settle(resident_bytes);
}

void Ledger::Settle(uint64_t resident_bytes) {
  resident_ = resident_bytes;
  budget_ = BudgetOf(Less(limits_.max_memory, resident_bytes));
  first_loose_ = Less(heap_bytes_(), Account::Total());
}

Ledger::Usage Ledger::usage() const {
  const absl::MutexLock lock(&mutex_);
  return {usage_.inflight_bytes, usage_.streams, resident_ + Taken()};
}

absl::Status Ledger::Overloaded() const {
  return Error(kUnavailable, "the server is overloaded: --max-inflight-bytes is %d%s",
               limits_.max_inflight_bytes, OriginOfInflight(limits_));
}

absl::Status Ledger::OutOfMemory() const {
  return Error(kUnavailable,
               "the server is overloaded: other calls have its memory, and --max-memory is %d",
               limits_.max_memory);
}

absl::Status Ledger::TooLarge(uint64_t bytes) const {
  return Error(kExhausted,
               "the call needs at least %d bytes of memory, and --max-memory, "
               "which is %d, leaves about %d for one call",
               bytes, limits_.max_memory, budget_ / 8 * 7);
}

// Paused streams are not ended to make room, so they must never come to take all of it, whatever
// --max-streams is.
absl::Status Ledger::CheckRoomForStream() const {
  const uint64_t least_bytes = usage_.streams * kCallBytes;
  if (least_bytes > limits_.max_inflight_bytes / 4 * 3) return Overloaded();
  return least_bytes > budget_ / 2 ? OutOfMemory() : absl::OkStatus();
}

absl::Status Ledger::Approve(uint64_t own, uint64_t total) {
  const uint64_t room = budget_ - std::min(budget_ / 8, 4 * own);
  const uint64_t taken = total + loose_ + stranded_;
  if (taken <= room) return absl::OkStatus();
  if (own > room) return TooLarge(own);
  const absl::MutexLock lock(&mutex_);
  const auto footprint = [](const Ticket& ticket) { return kCallBytes + ticket.account_.bytes(); };
  if (MakeRoom(taken - room, footprint)) return absl::OkStatus();
  // A call that has the server to itself gets RESOURCE_EXHAUSTED, since a retry would fail too.
  // Loose memory far beyond the size of its own request is taken to belong to calls that have just
  // left, so a retry may then succeed.
  const uint64_t of_others = Less(total, own) + Less(loose_, usage_.inflight_bytes / 2 * 3);
  return calls_ <= 1 && of_others < budget_ / 16 ? TooLarge(taken) : OutOfMemory();
}

// Ends stalled calls, the largest first, to free `needed` in the units of `measure`. Calls that
// were ended just before count towards it. If all of those together would not be enough, it ends
// none and returns false.
bool Ledger::MakeRoom(uint64_t needed, Measure measure) {
  const absl::Time now = absl::Now();
  std::vector<std::pair<uint64_t, Ticket*>> stalled;
  uint64_t to_be_had = 0;
  for (Ticket* ticket : tickets_) {
    const uint64_t size = measure(*ticket);
    if (!ticket->ending_.ok()) {
      if (now - ticket->ended_ < kLeavingTime) needed = Less(needed, size);
    } else if (size > 0 && ticket->IsStalled(now)) {
      stalled.emplace_back(size, ticket);
      to_be_had += size;
    }
  }
  if (to_be_had < needed) return false;
  std::ranges::sort(stalled, std::greater(), [now](const auto& entry) {
    return std::pair(entry.first, now - entry.second->since_);
  });
  for (const auto& [size, ticket] : stalled) {
    if (needed == 0) break;
    needed = Less(needed, size);
    ticket->End(Error(kUnavailable,
                      "the call was ended to make room for others: its client had stalled for "
                      "longer than --stall-timeout, %s",
                      absl::FormatDuration(limits_.stall_timeout)),
                now);
  }
  return true;
}

void Ledger::Close(absl::Duration grace) {
  {
    const absl::MutexLock lock(&mutex_);
    closed_ = true;
    const auto all_left = [&calls = calls_] { return calls == 0; };
    mutex_.AwaitWithTimeout(absl::Condition(&all_left), grace);
    const absl::Time now = absl::Now();
    for (Ticket* ticket : tickets_) ticket->End(ShuttingDown(), now);
  }
  AbortEnded();
}

void Ledger::AbortEnded() {
  std::vector<std::function<void()>> aborts;
  {
    const absl::MutexLock lock(&mutex_);
    aborts.swap(aborts_);
  }
  for (const auto& abort : aborts) abort();
}

absl::Status Ledger::Ticket::Enter(Abort abort) {
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(&ledger_.mutex_);
  TF_RETURN_IF_ERROR(Admit());
  ledger_.usage_.streams += kind_ == Kind::kStream ? 1 : 0;
  ledger_.calls_ += kind_ == Kind::kProbe ? 0 : 1;
  ledger_.tickets_.insert(this);
  ledger_.unread_.insert(this);
  abort_ = std::move(abort);
  wait_ = Wait::kFirstRequest;
  since_ = now;
  return absl::OkStatus();
}

absl::Status Ledger::Ticket::Admit() {
  const uint64_t max_streams = ledger_.limits_.max_streams;
  if (kind_ == Kind::kProbe) {
    // Probes need no token, so their number must be bounded. The oldest is ended instead of
    // refusing the new one: a client reopens a call that was ended, but a refusal fails a health
    // check.
    if (ledger_.tickets_.size() - ledger_.calls_ < std::max(max_streams, kLeastProbes)) return {};
    const auto age = [](const Ticket* it) {
      return std::pair(it->kind_ != Kind::kProbe || !it->ending_.ok(), it->since_);
    };
    Ticket* const oldest = std::ranges::min(ledger_.tickets_, {}, age);
    if (oldest->kind_ != Kind::kProbe) return {};
    oldest->End(Error(kUnavailable,
                      "too many health and reflection calls are open: --max-streams "
                      "is %d",
                      max_streams),
                absl::Now());
    return {};
  }
  if (ledger_.closed_) return ShuttingDown();
  if (kind_ == Kind::kStream) TF_RETURN_IF_ERROR(ledger_.CheckRoomForStream());
  TF_RETURN_IF_ERROR(Resize(kCallBytes));
  const uint64_t excess =
      kind_ == Kind::kStream ? Less(ledger_.usage_.streams + 1, max_streams) : 0;
  const auto count = [](const Ticket& it) -> uint64_t { return it.kind_ == Kind::kStream ? 1 : 0; };
  if (excess == 0 || ledger_.MakeRoom(excess, count)) return absl::OkStatus();
  Resize(0).IgnoreError();
  return Error(kUnavailable, "the server is overloaded: --max-streams is %d", max_streams);
}

absl::Status Ledger::Ticket::Hold(uint64_t bytes) {
  const absl::MutexLock lock(&ledger_.mutex_);
  return abort_ && kind_ != Kind::kProbe ? Resize(kCallBytes + bytes) : absl::OkStatus();
}

absl::Status Ledger::Ticket::Resize(uint64_t bytes) {
  const Limits& limits = ledger_.limits_;
  const uint64_t room =
      bytes > kSmallCallBytes ? ledger_.RoomForLargeCalls() : limits.max_inflight_bytes;
  const uint64_t total = ledger_.usage_.inflight_bytes - bytes_ + bytes;
  if (bytes > bytes_ && total > room) {
    if (bytes > room) {
      return Error(
          kExhausted, "the call needs %d bytes, and --max-inflight-bytes%s, leaves %d for one",
          bytes,
          absl::StrFormat(", which is %d%s", limits.max_inflight_bytes, OriginOfInflight(limits)),
          room);
    }
    const auto held = [this](const Ticket& other) { return &other == this ? 0 : other.bytes_; };
    if (!ledger_.MakeRoom(total - room, held)) return ledger_.Overloaded();
  }
  ledger_.usage_.inflight_bytes = total;
  bytes_ = bytes;
  return absl::OkStatus();
}

void Ledger::Ticket::Await(Wait wait) {
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(&ledger_.mutex_);
  if (std::exchange(wait_, wait) == Wait::kFirstRequest) ledger_.unread_.erase(this);
  since_ = now;
}

// A stream that waits for its next request and holds little is only paused, as a DecodeStream is
// while its model is queued. It may be so for as long as it likes.
bool Ledger::Ticket::IsStalled(absl::Time now) const {
  if (wait_ == Wait::kNothing || now - since_ < ledger_.limits_.stall_timeout) return false;
  // These bounds are low enough that the default number of streams, all paused, leaves room for
  // other calls.
  const bool holds_little =
      bytes_ <= kCallBytes + kCallBytes / 4 && account_.bytes() <= 2 * kCallBytes;
  return kind_ != Kind::kStream || !AwaitsRequest() || !holds_little;
}

absl::Status Ledger::Ticket::Leave() {
  // No other thread changes `abort_`, so it can be read without the lock. It is moved to a local
  // variable so that it is destroyed after the lock is released.
  if (!abort_) return absl::OkStatus();
  Abort abort;
  const absl::MutexLock lock(&ledger_.mutex_);
  abort.swap(abort_);
  ledger_.tickets_.erase(this);
  if (wait_ == Wait::kFirstRequest) ledger_.unread_.erase(this);
  ledger_.usage_.inflight_bytes -= std::exchange(bytes_, 0);
  ledger_.usage_.streams -= kind_ == Kind::kStream ? 1 : 0;
  ledger_.calls_ -= kind_ == Kind::kProbe ? 0 : 1;
  return ending_;
}

void Ledger::Ticket::End(const absl::Status& status, absl::Time now) {
  if (!ending_.ok()) return;
  ending_ = status;
  ended_ = now;
  ledger_.aborts_.emplace_back(std::bind_front(abort_, status));
}

}  // namespace tokenfeed::server
