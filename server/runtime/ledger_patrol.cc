// gRPC tells nothing of a request, not even its size, until it holds all of it. So the bytes that
// have arrived so far show only as loose memory, and whose they are can only be guessed.

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "server/runtime/ledger.h"

namespace tokenfeed::server {
namespace {

// A request that was sent together with its call's headers has been read within this time.
constexpr absl::Duration kPromptArrival = absl::Milliseconds(10);
// A busy client's request may take longer. Unless memory is over the budget, a call is not shed
// before it has waited this long.
constexpr absl::Duration kSlowArrival = absl::Milliseconds(50);
// Measuring the heap blocks malloc, so it is done only this often while memory is plentiful and no
// request is slow to arrive.
constexpr absl::Duration kCalmMeasures = absl::Milliseconds(50);
// How much loose memory may grow without meaning a larger request: gRPC's buffers are not all full,
// and other memory may still be waiting to be freed.
constexpr uint64_t kSlackBytes = 16 << 20;

}  // namespace

void Ledger::Patrol(absl::Time now, uint64_t least_resident_bytes) {
  const uint64_t known = resident_ + Account::Total() + loose_;
  stranded_ = least_resident_bytes - std::min(least_resident_bytes, known);
  bool calm = Taken() < budget_ / 4 && now - measured_ < kCalmMeasures;
  if (calm) {
    const absl::MutexLock lock(&mutex_);
    calm = Arriving(now, kPromptArrival, /*streams=*/false).empty();
  }
  if (!calm) {
    MeasureLoose();
    measured_ = now;
    const absl::MutexLock lock(&mutex_);
    ShedArriving(now);
  }
  AbortEnded();
}

void Ledger::MeasureLoose() {
  const uint64_t before = Account::Total();
  const uint64_t heap = heap_bytes_();
  // Use the larger total, so that memory charged or refunded during the measurement does not count
  // as loose.
  const uint64_t known = first_loose_ + std::max(before, Account::Total());
  loose_ = heap - std::min(heap, known);
}

// Returns the calls that have waited at least `least_time` for a request, in the order in which to
// shed them. Streams are included only if `streams` is set: a unary call that waits is almost
// surely receiving a large request, whereas a stream is more often just paused.
std::vector<Ledger::Ticket*> Ledger::Arriving(absl::Time now, absl::Duration least_time,
                                              bool streams) const {
  using Wait = Ticket::Wait;
  std::vector<Ticket*> arriving;
  for (Ticket* ticket : streams ? tickets_ : unread_) {
    const bool reads = ticket->AwaitsRequest() || ticket->wait_ == Wait::kReaderWhoWrites;
    if (reads && (streams || ticket->kind_ != Ticket::Kind::kStream) && ticket->ending_.ok() &&
        now - ticket->since_ >= least_time) {
      arriving.push_back(ticket);
    }
  }
  // Probes, stalled calls and streams whose requests pile up are shed first. Without `streams`, the
  // longest wait comes next, as more of its request has arrived. With `streams` the shortest does,
  // as a stream that has waited long is probably paused.
  const auto is_suspect = [&](const Ticket* ticket) {
    return ticket->kind_ == Ticket::Kind::kProbe || ticket->IsStalled(now) ||
           ticket->wait_ == Wait::kReaderWhoWrites;
  };
  std::ranges::sort(arriving, std::greater(), [&](const Ticket* ticket) {
    return std::pair(is_suspect(ticket), streams ? ticket->since_ - now : now - ticket->since_);
  });
  // The oldest call that is not a suspect is shed last, so that some large request always gets
  // through.
  const auto oldest = std::ranges::find_if_not(arriving, is_suspect);
  if (!streams && oldest != arriving.end()) std::rotate(oldest, oldest + 1, arriving.end());
  return arriving;
}

void Ledger::ShedArriving(absl::Time now) {
  const uint64_t loose = loose_;
  const bool lone = tickets_.size() == 1 && unread_.size() == 1;
  const bool is_excused = std::exchange(is_excused_, false);
  resting_loose_ = unread_.empty() || is_excused ? loose : std::min(resting_loose_, loose);
  const uint64_t arrived = loose - resting_loose_;
  if (lone && arrived > 2 * limits_.max_request_bytes + kSlackBytes) {
    (*unread_.begin())
        ->End(Error(absl::StatusCode::kResourceExhausted,
                    "the request has more than %d bytes, the limit that --max-request-bytes sets",
                    limits_.max_request_bytes),
              now);
    return;
  }

  // Arriving requests are shed before they take the room of calls that are half done.
  const bool crowded = arrived > std::min(kSlackBytes, budget_ / 8) && Taken() > budget_ / 4 * 3;
  const bool overfull = Taken() > budget_;
  std::vector<Ticket*> arriving =
      Arriving(now, overfull ? kPromptArrival : kSlowArrival, /*streams=*/false);
  if (!arriving.empty() && (crowded || overfull || arrived > RoomForLargeCalls())) {
    arriving.resize((arriving.size() + 1) / 2);
  } else if (overfull && loose > budget_ / 8) {
    arriving = Arriving(now, kPromptArrival, /*streams=*/true);
    arriving.resize(std::min(arriving.size(), streams_to_shed_));
    streams_to_shed_ = std::max<size_t>(1, 2 * arriving.size());
  } else {
    streams_to_shed_ = 1;
    return;
  }
  absl::Status status = crowded || overfull ? OutOfMemory() : Overloaded();
  if (lone && (crowded || overfull) && Account::Total() < budget_ / 16) {
    status = Error(absl::StatusCode::kResourceExhausted,
                   "the request does not fit in --max-memory, which is %d", limits_.max_memory);
  }
  for (Ticket* ticket : arriving) ticket->End(status, now);
}

}  // namespace tokenfeed::server
