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

  // The size in bytes as received, before any inflating.
  virtual uint64_t size() const = 0;
  virtual bool is_compressed() const = 0;

  // Returns the request's bytes, inflated if need be, which stay valid as long as the parcel. Call
  // it once, within Worker::Run. Inflating may stop early once there are more than `max_bytes`, so
  // the caller must reject a result of that size.
  virtual absl::StatusOr<std::string_view> Open(uint64_t max_bytes) = 0;
};

// One call's channel to its client. Do not use it within Worker::Run, or after Finish or Answer. At
// most one Read and one Write may be outstanding, and OnRead or OnWritten may be called before Read
// or Write returns.
class Link {
 public:
  // What the transport tells a call, from any thread.
  class Events {
   public:
    virtual ~Events() = default;

    // Called before any other event.
    virtual void OnStart() = 0;
    // Completes a Read. `request` is null if there are no more requests.
    virtual void OnRead(std::unique_ptr<Parcel> request) = 0;
    virtual void OnWritten(bool /*delivered*/) {}
    // The client no longer waits for an answer. The call must still end with Finish or Answer.
    virtual void OnCancel(const absl::Status& status) = 0;
    // Called last, once the call is finished and the transport is done with its replies.
    virtual void OnDone() = 0;
  };

  static constexpr const char* kRequestIdHeader = "x-request-id";  // A transport echoes it.
  static constexpr const char* kTraceHeader = "traceparent";

  // Unlike the other methods, `header` and `peer` may still be called in OnDone.
  //
  // Returns the value of kRequestIdHeader, kTraceHeader or `authorization`, or empty if the request
  // lacks it. No other name is supported.
  virtual std::string_view header(const char* name) const = 0;
  // The client's address.
  virtual std::string peer() const = 0;

  // OK while the client still waits for an answer, and afterwards an error such as CANCELLED or
  // DEADLINE_EXCEEDED.
  virtual absl::Status CheckWanted() const = 0;
  // Returns a function that ends the call at once, even if a write is stuck because the client does
  // not read. The function may be called at any time, even after the link is destroyed.
  virtual Ledger::Ticket::Abort NewAbort() = 0;

  virtual void Read() = 0;
  // `more` hints that another reply follows at once, so the transport may send them together.
  virtual void Write(Payload reply, bool more) = 0;
  virtual void Finish(const absl::Status& status) = 0;
  // Writes the only reply, and finishes. There is no OnWritten.
  virtual void Answer(Payload reply) = 0;

 protected:
  ~Link() = default;
};

}  // namespace tokenfeed::server
