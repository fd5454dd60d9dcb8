// All that a call knows of the transport that carries it.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

#include "server/messages/message_writer.h"
#include "server/runtime/ledger.h"

namespace tokenfeed::server {

// One request, as it arrived.
class Parcel {
 public:
  virtual ~Parcel() = default;

  // On the wire.
  virtual uint64_t size() const = 0;
  virtual bool is_compressed() const = 0;

  // The request's bytes, which last as long as the parcel. It is called once, within Worker::Run.
  // It may stop inflating once it has more than `max_bytes`.
  virtual absl::StatusOr<std::string_view> Open(uint64_t max_bytes) = 0;
};

// The way to one call's client. It is not for use within Worker::Run, or after Finish or Answer.
// There is at most one read and one write at a time, and their events may come before they return.
class Link {
 public:
  // What the transport tells a call, from any thread.
  class Events {
   public:
    virtual ~Events() = default;

    // Comes first.
    virtual void OnStart() = 0;
    // Null if there are no more requests.
    virtual void OnRead(std::unique_ptr<Parcel> request) = 0;
    virtual void OnWritten(bool /*delivered*/) {}
    // Nobody waits for an answer any more. The call must still be finished.
    virtual void OnCancel(const absl::Status& status) = 0;
    // Comes last, once the call is finished and its replies have left.
    virtual void OnDone() = 0;
  };

  static constexpr const char* kRequestIdHeader = "x-request-id";  // A transport echoes it.
  static constexpr const char* kTraceHeader = "traceparent";

  // These two may also be asked in OnDone.
  // The value of one of those headers or of `authorization`, or nothing.
  virtual std::string_view header(const char* name) const = 0;
  // The client's address.
  virtual std::string peer() const = 0;

  // CANCELLED or DEADLINE_EXCEEDED once nobody waits for an answer.
  virtual absl::Status CheckWanted() const = 0;
  // A function that cuts the call off, even behind a reply that its client does not take. It may be
  // called at any time, after the link is gone too.
  virtual Ledger::Ticket::Abort NewAbort() = 0;

  virtual void Read() = 0;
  // With `more`, another reply follows at once.
  virtual void Write(Payload reply, bool more) = 0;
  virtual void Finish(const absl::Status& status) = 0;
  // Writes the only reply, and finishes. There is no OnWritten.
  virtual void Answer(Payload reply) = 0;

 protected:
  ~Link() = default;
};

}  // namespace tokenfeed::server
