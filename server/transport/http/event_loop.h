#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <thread>

#include "server/transport/http/connection.h"

namespace tokenfeed::server {

// A thread that does the I/O of a set of HTTP connections. Its public methods may be called from
// any thread.
class EventLoop {
 public:
  // Once there are `most_connections`, a new connection replaces the one that has been idle the
  // longest, or is closed if none is idle.
  EventLoop(Site& site, size_t most_connections);
  ~EventLoop() { Stop(); }

  boost::asio::io_context::executor_type executor() { return context_.get_executor(); }

  // Starts serving `socket`, which must have been made with this loop's executor.
  void Adopt(HttpConnection::Socket socket, std::shared_ptr<boost::asio::ssl::context> tls);
  void CloseIdle();
  // Closes every connection, and returns when their calls and the thread have ended.
  void Stop() noexcept;

 private:
  void Run();
  void Sweep();
  bool MakeRoom();
  void CloseIf(const std::function<bool(const HttpConnection&)>& wanted);

  Site& site_;
  const size_t most_connections_;
  boost::asio::io_context context_{1};
  boost::asio::steady_timer timer_{context_};
  std::list<std::shared_ptr<HttpConnection>> connections_;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace tokenfeed::server
