#include "server/calls/open_call.h"

#include <chrono>
#include <utility>
#include <variant>

#include "core/base/status.h"

namespace tokenfeed::server {
namespace {

constexpr uint64_t kMaxProbeBytes = 16 << 10;

Ledger::Ticket::Kind KindOf(const Method& method) {
  using enum Ledger::Ticket::Kind;
  if (method.is_probe) return kProbe;
  return std::holds_alternative<UnaryHandler>(method.handler) ? kUnary : kStream;
}

}  // namespace

// 64 ns a byte is about the slowest tokenizers' speed. A call thus seldom outruns its estimate, and
// so calls of one size seldom displace each other. At this rate a request of 2 MB counts as heavy.
WorkerTime ExpectedForRequest(uint64_t bytes) {
  return bytes * WorkerTime(std::chrono::nanoseconds(64));
}
WorkerTime ExpectedForReply(uint64_t bytes) {
  return bytes * WorkerTime(std::chrono::nanoseconds(4));
}

uint64_t SizeOf(const Payload& payload) {
  uint64_t bytes = 0;
  for (const Buffer<char>& piece : payload) bytes += piece.size();
  return bytes;
}

uint64_t MaxRequestBytes(const Method& method, const Limits& limits) {
  return method.is_probe ? kMaxProbeBytes : limits.max_request_bytes;
}

OpenCall::OpenCall(const NewCall& call)
    : call_(call),
      job_(std::make_shared<Scheduler::Job>(call.backend.scheduler,
                                            Account::Open(call.backend.ledger))),
      ticket_(call.backend.ledger, KindOf(call.method), job_->account()) {
  if (call.method.is_long) job_->ExpectLong();
}

absl::Status OpenCall::Enter() {
  const BearerToken* token = call_.backend.token;
  if (token != nullptr && !call_.method.is_probe) {
    TF_RETURN_IF_ERROR(token->Check(link().header(BearerToken::kHeader)));
  }
  return ticket_.Enter(link().NewAbort());
}

absl::Status OpenCall::CheckRequest(uint64_t bytes) const {
  if (!call_.method.is_probe) return call_.backend.limits.CheckRequest(bytes);
  if (bytes <= kMaxProbeBytes) return absl::OkStatus();
  return Error(absl::StatusCode::kResourceExhausted,
               "a request for health or reflection may have %d bytes, whatever "
               "--max-request-bytes is",
               kMaxProbeBytes);
}

absl::Status OpenCall::CheckSize(const Parcel& request) {
  received_bytes_ += request.size();
  metrics().received_bytes.Add(request.size());
  return CheckRequest(request.size());
}

absl::Status OpenCall::CheckSize(const Reply& reply) const {
  return call_.backend.limits.CheckReply(reply.bytes);
}

absl::StatusOr<std::string_view> OpenCall::Open(Parcel& request, Worker& worker) const {
  const uint64_t limit = MaxRequestBytes(call_.method, limits());
  TF_ASSIGN_OR_RETURN(const std::string_view bytes,
                      worker.Run([&] { return request.Open(limit); }));
  if (bytes.size() > limit && !call_.method.is_probe) {
    return Error(absl::StatusCode::kResourceExhausted,
                 "the request inflates to more than %d bytes, the limit that --max-request-bytes "
                 "sets",
                 limit);
  }
  TF_RETURN_IF_ERROR(CheckRequest(bytes.size()));
  if (request.is_compressed()) job_->Expect(ExpectedForRequest(bytes.size()));
  return bytes;
}

absl::StatusOr<Payload> OpenCall::Make(Reply reply, Worker& worker) {
  // `make` is destroyed within Run, so that the time to free what it captured counts for this job.
  return worker.Run([&] { return std::exchange(reply.make, nullptr)(On(worker)); });
}

void OpenCall::CountSent(uint64_t bytes) {
  sent_bytes_ += bytes;
  metrics().sent_bytes.Add(bytes);
}

void OpenCall::Close(absl::StatusCode code) {
  const absl::Duration duration = absl::Now() - arrival_;
  const Ledger::Ticket::Kind kind = KindOf(call_.method);
  const bool is_stream = kind == Ledger::Ticket::Kind::kStream;
  const ServedTokenizer* const served = catalog_.found();
  metrics().durations.Add(duration);
  if (served != nullptr && !is_stream) served->metrics().durations.Add(duration);
  if (const absl::Status ending = ticket_.Leave(); !ending.ok()) code = ending.code();
  metrics().count_call(code);

  CallLog* const log = call_.backend.log;
  const absl::Duration wait = absl::Seconds(job_->waited().count());
  // A stream lasts as long as its client likes, so it counts as slow only by its wait for workers.
  if (log == nullptr || call_.method.is_probe || !log->Wants(code, is_stream ? wait : duration))
    return;
  log->Write({.method = call_.method.name,
              .code = code,
              .tokenizer = served != nullptr ? std::string_view(served->name()) : "",
              .received_bytes = received_bytes_,
              .sent_bytes = sent_bytes_,
              .duration = duration,
              .wait = wait,
              .peer = link().peer(),
              .request_id = RequestIdIn(link().header(Link::kRequestIdHeader)),
              .trace_id = TraceIdIn(link().header(Link::kTraceHeader))});
}

}  // namespace tokenfeed::server
