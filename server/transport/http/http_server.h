#pragma once

#include <cstddef>
#include <memory>

#include "absl/status/status.h"
#include "absl/time/time.h"

#include "server/calls/open_call.h"
#include "server/gateway/routes.h"
#include "server/transport/address.h"
#include "server/transport/http/site.h"
#include "server/transport/tls.h"

namespace tokenfeed::server {

// Calls over HTTP/1.1. A few threads watch all the connections, and the scheduler does the work.
class HttpServer {
 public:
  // `tls`, and what `backend` refers to, must last until Stop returns. The HttpServer itself must
  // outlive the scheduler's tasks.
  HttpServer(const Backend& backend, const ServerTls& tls, Metrics& metrics,
             absl::Duration max_connection_age);
  ~HttpServer();

  // Only before Listen.
  void Add(HttpRoute route, Metrics& metrics);
  // Starts serving on `threads` threads, and sets `address.port` to the port that was bound.
  // UNAVAILABLE if the address cannot be bound.
  absl::Status Listen(Address& address, size_t threads);

  size_t connections() const { return site_.connections; }

  // Stops listening, and closes each connection once it has no call.
  void Drain();
  // Closes all connections, which cancels their calls, and returns when no call is left.
  void Stop();

 private:
  class Listener;

  Site site_;
  const ServerTls& tls_;
  std::unique_ptr<Listener> listener_;
};

}  // namespace tokenfeed::server
