// What unary calls and streams share: their place in the server, and the steps from a request's
// bytes to a handler and back.

#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"

#include "server/calls/bearer_token.h"
#include "server/calls/call_log.h"
#include "server/calls/link.h"
#include "server/calls/method.h"
#include "server/runtime/ledger.h"
#include "server/runtime/metrics.h"
#include "server/runtime/scheduler.h"
#include "server/runtime/timers.h"

namespace tokenfeed::server {

// The parts of a server that its calls use.
struct Backend {
  Catalog& catalog;
  const Limits& limits;
  Scheduler& scheduler;
  Timers& timers;
  Ledger& ledger;
  const BearerToken* token;  // Null if calls need none.
  CallLog* log;              // Null if there is none.
};

// What a transport passes to start a call. Everything that it refers to must outlive the call.
struct NewCall {
  const Backend& backend;
  const Method& method;
  const MethodMetrics& metrics;
  Link& link;
};

// Estimates the time on a worker that a request or a reply of this size takes. The call's priority
// follows from it.
WorkerTime ExpectedForRequest(uint64_t bytes);
WorkerTime ExpectedForReply(uint64_t bytes);

uint64_t SizeOf(const Payload& payload);
uint64_t MaxRequestBytes(const Method& method, const Limits& limits);

// The state that every call has from its arrival to its end: its job, its ticket, its view of the
// catalog and its counts of bytes.
class OpenCall {
 public:
  explicit OpenCall(const NewCall& call);

  // Checks the bearer token, and enters the call in the ledger. On an error, UNAUTHENTICATED or
  // UNAVAILABLE, the caller must finish the call without reading a request.
  absl::Status Enter();

  Link& link() const { return call_.link; }
  Timers& timers() const { return call_.backend.timers; }
  const MethodMetrics& metrics() const { return call_.metrics; }
  Ledger::Ticket& ticket() { return ticket_; }
  Scheduler::Job& job() const { return *job_; }

  const Limits& limits() const { return call_.backend.limits; }
  // Returns the context for a handler that runs on `worker`.
  Call On(Worker& worker) { return {catalog_, call_.backend.limits, worker}; }

  // Counts a request that has arrived, and checks its size.
  absl::Status CheckSize(const Parcel& request);
  absl::Status CheckSize(const Reply& reply) const;
  // Returns the bytes of a request that passed CheckSize. A compressed one is inflated, and its
  // size is checked again.
  absl::StatusOr<std::string_view> Open(Parcel& request, Worker& worker) const;
  // Allocates and serializes a planned reply that passed CheckSize.
  absl::StatusOr<Payload> Make(Reply reply, Worker& worker);
  void CountSent(uint64_t bytes);

  // Records the finished call in the metrics and the log, and removes it from the ledger. `code` is
  // the status that it finished with; if the ledger ended the call, the ledger's code is recorded
  // instead.
  void Close(absl::StatusCode code);

 private:
  absl::Status CheckRequest(uint64_t bytes) const;

  const NewCall call_;
  Catalog::View catalog_{call_.backend.catalog};
  const std::shared_ptr<Scheduler::Job> job_;
  Ledger::Ticket ticket_;
  const absl::Time arrival_ = absl::Now();
  uint64_t received_bytes_ = 0;
  uint64_t sent_bytes_ = 0;
};

}  // namespace tokenfeed::server
