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

// A thread, and the HTTP connections that it watches. Its methods are for any thread.
class EventLoop {
 public:
  // A connection past `most_connections` takes the place of the one that has been idle the longest.
  EventLoop(Site& site, size_t most_connections);
  ~EventLoop() { Stop(); }

  boost::asio::io_context::executor_type executor() { return context_.get_executor(); }

  // The socket has this loop's executor.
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
