#include "server/runtime/admission.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"

#include "core/base/status.h"

namespace tokenfeed::server {
namespace {

constexpr absl::StatusCode kUnavailable = absl::StatusCode::kUnavailable;

// A request that came with its call's headers has been read by then.
constexpr absl::Duration kPromptArrival = absl::Milliseconds(10);

absl::Status Overloaded(const Limits& limits) {
  return Error(kUnavailable, "the server is overloaded: --max-inflight-bytes is %d",
               limits.max_inflight_bytes);
}

uint64_t RoomForLargeCalls(const Limits& limits) { return limits.max_inflight_bytes / 8 * 7; }

absl::Status ShuttingDown() { return absl::UnavailableError("the server is shutting down"); }

}  // namespace

Admission::Admission(const Limits& limits, std::function<uint64_t()> heap_bytes)
    : limits_(limits), heap_bytes_(std::move(heap_bytes)), first_heap_(heap_bytes_()) {}

Admission::Usage Admission::usage() const {
  const absl::MutexLock lock(&mutex_);
  return usage_;
}

void Admission::Patrol(absl::Time now) {
  Endings endings;
  bool arriving = false;
  {
    const absl::MutexLock lock(&mutex_);
    EndStalled(now, endings);
    arriving = !Arriving(now).empty();
    if (!arriving) resting_heap_ = UINT64_MAX;
  }
  if (arriving) {
    const uint64_t heap = heap_bytes_();  // Too slow to ask under the lock.
    const absl::MutexLock lock(&mutex_);
    EndArriving(now, heap, endings);
  }
  for (const auto& end : endings) end();
}

// A trainer may pause for as long as it likes while nobody needs what it holds.
void Admission::EndStalled(absl::Time now, Endings& endings) {
  Usage needed = std::exchange(shortfall_, {});
  if (needed.bytes == 0 && needed.streams == 0) return;
  std::vector<Ticket*> stalled;
  for (Ticket* ticket : tickets_) {
    if (ticket->wait_ != Ticket::Wait::kNothing && ticket->ending_.ok() &&
        now - ticket->since_ >= limits_.stall_timeout) {
      stalled.push_back(ticket);
    }
  }
  std::ranges::sort(stalled, std::greater(), &Ticket::bytes_);
  const absl::Status status =
      Error(kUnavailable,
            "the call was ended to make room for others: its client had stalled for longer than "
            "--stall-timeout, %s",
            absl::FormatDuration(limits_.stall_timeout));
  for (Ticket* ticket : stalled) {
    const bool frees_stream = needed.streams > 0 && ticket->is_stream_;
    if (needed.bytes == 0 && !frees_stream) continue;
    needed.bytes -= std::min(needed.bytes, ticket->bytes_);
    needed.streams -= frees_stream ? 1 : 0;
    ticket->End(status, endings);
  }
}

// gRPC tells nothing of a request, not even its size, until it holds all of it. So the bytes that
// have arrived so far show only in the heap.
void Admission::EndArriving(absl::Time now, uint64_t heap, Endings& endings) {
  resting_heap_ =
      std::max(first_heap_, std::min(resting_heap_, heap - std::min(heap, usage_.bytes)));
  const uint64_t in_flight = heap - std::min(heap, resting_heap_);
  std::vector<Ticket*> arriving = Arriving(now);
  if (arriving.empty()) return;

  // gRPC's buffers are not all full, and other memory is still being freed.
  constexpr uint64_t kSlackBytes = 16 << 20;
  if (tickets_.size() == 1 && in_flight > 2 * limits_.max_request_bytes + kSlackBytes) {
    arriving.front()->End(
        Error(absl::StatusCode::kResourceExhausted,
              "the request has more than %d bytes, the limit that --max-request-bytes sets",
              limits_.max_request_bytes),
        endings);
    return;
  }
  if (in_flight <= RoomForLargeCalls(limits_)) return;
  // The stalled go first, and then the newest, which have the least to lose.
  std::ranges::sort(arriving, std::greater(), [&](const Ticket* ticket) {
    return std::pair(now - ticket->since_ >= limits_.stall_timeout, ticket->since_);
  });
  arriving.resize((arriving.size() + 1) / 2);
  for (Ticket* ticket : arriving) ticket->End(Overloaded(limits_), endings);
}

std::vector<Admission::Ticket*> Admission::Arriving(absl::Time now) const {
  std::vector<Ticket*> arriving;
  for (Ticket* ticket : tickets_) {
    if (ticket->wait_ == Ticket::Wait::kFirstRequest && ticket->ending_.ok() &&
        now - ticket->since_ >= kPromptArrival) {
      arriving.push_back(ticket);
    }
  }
  return arriving;
}

void Admission::Close(absl::Duration grace) {
  Endings endings;
  {
    const absl::MutexLock lock(&mutex_);
    closed_ = true;
    const absl::Condition all_left(
        +[](absl::flat_hash_set<Ticket*>* tickets) { return tickets->empty(); }, &tickets_);
    mutex_.AwaitWithTimeout(all_left, grace);
    for (Ticket* ticket : tickets_) ticket->End(ShuttingDown(), endings);
  }
  for (const auto& end : endings) end();
}

absl::Status Admission::Ticket::Enter(Abort abort) {
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(&admission_.mutex_);
  if (admission_.closed_) return ShuttingDown();
  if (is_stream_ && admission_.usage_.streams >= admission_.limits_.max_streams) {
    ++admission_.shortfall_.streams;
    return Error(kUnavailable, "the server is overloaded: --max-streams is %d",
                 admission_.limits_.max_streams);
  }
  TF_RETURN_IF_ERROR(Resize(kCallBytes));
  admission_.usage_.streams += is_stream_ ? 1 : 0;
  admission_.tickets_.insert(this);
  abort_ = std::move(abort);
  wait_ = Wait::kFirstRequest;
  since_ = now;
  return absl::OkStatus();
}

absl::Status Admission::Ticket::Hold(uint64_t bytes) {
  const absl::MutexLock lock(&admission_.mutex_);
  return abort_ ? Resize(kCallBytes + bytes) : absl::OkStatus();
}

absl::Status Admission::Ticket::Resize(uint64_t bytes) {
  const Limits& limits = admission_.limits_;
  const uint64_t room =
      bytes > kSmallCallBytes ? RoomForLargeCalls(limits) : limits.max_inflight_bytes;
  const uint64_t total = admission_.usage_.bytes - bytes_ + bytes;
  if (bytes > bytes_ && total > room) {
    if (bytes > room) {
      return Error(absl::StatusCode::kResourceExhausted,
                   "the call needs %d bytes, and --max-inflight-bytes leaves %d for one", bytes,
                   room);
    }
    admission_.shortfall_.bytes = std::max(admission_.shortfall_.bytes, total - room);
    return Overloaded(limits);
  }
  admission_.usage_.bytes = total;
  bytes_ = bytes;
  return absl::OkStatus();
}

void Admission::Ticket::Await(Wait wait) {
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(&admission_.mutex_);
  wait_ = wait;
  since_ = now;
}

absl::Status Admission::Ticket::Leave() {
  // No other thread changes it. It is destroyed after the lock is released.
  if (!abort_) return absl::OkStatus();
  Abort abort;
  const absl::MutexLock lock(&admission_.mutex_);
  abort.swap(abort_);
  admission_.tickets_.erase(this);
  admission_.usage_.bytes -= std::exchange(bytes_, 0);
  admission_.usage_.streams -= is_stream_ ? 1 : 0;
  return ending_;
}

void Admission::Ticket::End(const absl::Status& status, Endings& endings) {
  ending_.Update(status);
  endings.emplace_back(std::bind_front(abort_, status));
}

}  // namespace tokenfeed::server
