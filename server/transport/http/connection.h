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

// One client's connection, which carries one unary call at a time. Only the thread that runs its
// socket's io_context may use it.
class HttpConnection {
 public:
  using Socket = boost::asio::basic_stream_socket<boost::asio::generic::stream_protocol,
                                                  boost::asio::io_context::executor_type>;

  // `tls` is null for plain text. `site` must outlive the connection. `on_end` is called once the
  // connection is closed and has no call left.
  static std::shared_ptr<HttpConnection> Create(Socket socket,
                                                std::shared_ptr<boost::asio::ssl::context> tls,
                                                const Site& site, std::function<void()> on_end);
  virtual ~HttpConnection() = default;

  virtual void Start() = 0;
  // Closes the socket, and cancels the call in progress, if any.
  virtual void Close() = 0;

  // When the connection began to wait for its next request, or the infinite future if it is busy
  // with one.
  virtual absl::Time idle_since() const = 0;
  // The time at which the connection should be closed because its client is idle or too slow.
  virtual absl::Time expiry() const = 0;
};

}  // namespace tokenfeed::server
