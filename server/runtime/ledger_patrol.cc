// gRPC tells nothing of a request, not even its size, until it holds all of it. So the bytes that
// have arrived so far show only as loose memory, and whose they are can only be guessed.

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "server/runtime/ledger.h"

namespace tokenfeed::server {
namespace {

// A request that came with its call's headers has been read by then.
constexpr absl::Duration kPromptArrival = absl::Milliseconds(10);
// One from a busy client may take longer, and is not suspected until then while there is memory.
constexpr absl::Duration kSlowArrival = absl::Milliseconds(50);
// Measuring holds up malloc, so it is done less often while there is no cause.
constexpr absl::Duration kCalmMeasures = absl::Milliseconds(50);
// gRPC's buffers are not all full, and other memory is still being freed.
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
  // A block that was charged or refunded meanwhile must not pass for loose.
  const uint64_t known = first_loose_ + std::max(before, Account::Total());
  loose_ = heap - std::min(heap, known);
}

// The calls that have waited for a request for `least_time`, the first to be shed first. A unary
// call that waits is almost surely receiving a large one, whereas a stream is more often paused.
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
  // Probes, the stalled and those whose requests pile up go first. The longer a unary call has
  // waited, the more of its request has arrived; the longer a stream has, the likelier it is to be
  // paused.
  const auto is_suspect = [&](const Ticket* ticket) {
    return ticket->kind_ == Ticket::Kind::kProbe || ticket->IsStalled(now) ||
           ticket->wait_ == Wait::kReaderWhoWrites;
  };
  std::ranges::sort(arriving, std::greater(), [&](const Ticket* ticket) {
    return std::pair(is_suspect(ticket), streams ? ticket->since_ - now : now - ticket->since_);
  });
  // The oldest of the others goes last, so that some large request always gets through.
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
