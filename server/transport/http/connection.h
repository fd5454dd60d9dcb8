#pragma once

#include <boost/asio/basic_stream_socket.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ssl/context.hpp>

#include <functional>
#include <memory>

#include "absl/time/time.h"

#include "server/transport/http/site.h"

namespace tokenfeed::server {

// One client's connection, which carries one unary call at a time. It is only for the thread that
// runs its socket's context.
class HttpConnection {
 public:
  using Socket = boost::asio::basic_stream_socket<boost::asio::generic::stream_protocol,
                                                  boost::asio::io_context::executor_type>;

  // `tls` may be null. `on_end` is called once it is closed and has no call left.
  static std::shared_ptr<HttpConnection> Create(Socket socket,
                                                std::shared_ptr<boost::asio::ssl::context> tls,
                                                const Site& site, std::function<void()> on_end);
  virtual ~HttpConnection() = default;

  virtual void Start() = 0;
  // Cancels any call.
  virtual void Close() = 0;

  // Since when it has had no call and no response to send, or the infinite future.
  virtual absl::Time idle_since() const = 0;
  // When its client will have been silent, or slow, for too long.
  virtual absl::Time expiry() const = 0;
};

}  // namespace tokenfeed::server
