#include "server/transport/http/event_loop.h"

#include <boost/asio/post.hpp>

#include <algorithm>
#include <chrono>
#include <exception>
#include <utility>

#include "absl/time/clock.h"

#include "server/runtime/log.h"

namespace tokenfeed::server {

EventLoop::EventLoop(Site& site, size_t most_connections)
    : site_(site), most_connections_(most_connections) {
  Sweep();
  thread_ = std::thread([this] { Run(); });
}

void EventLoop::Run() {
  while (!context_.stopped()) {
    try {
      context_.run();
    } catch (const std::exception& error) {  // The connection that threw is closed when it expires.
      Log(Severity::kError, absl::StrFormat("an HTTP connection failed: %s", error.what()));
    }
  }
}

// Closes expired connections, and schedules itself again. Its timer also keeps io_context::run from
// returning while no I/O is pending.
void EventLoop::Sweep() {
  CloseIf([&, now = absl::Now()](const HttpConnection& each) {
    return is_stopping_ || each.expiry() <= now;
  });
  if (is_stopping_ && connections_.empty()) return;
  timer_.expires_after(std::chrono::milliseconds(is_stopping_ ? 1 : 1000));
  timer_.async_wait([this](boost::system::error_code /*cancelled*/) { Sweep(); });
}

void EventLoop::CloseIf(const std::function<bool(const HttpConnection&)>& wanted) {
  for (auto next = connections_.begin(); next != connections_.end();) {
    HttpConnection& each = **next++;  // Closing it may take it off the list.
    if (wanted(each)) each.Close();
  }
}

bool EventLoop::MakeRoom() {
  if (connections_.size() < most_connections_) return true;
  HttpConnection& longest = *std::ranges::min(connections_, {}, &HttpConnection::idle_since);
  if (longest.idle_since() == absl::InfiniteFuture()) return false;
  longest.Close();
  return true;
}

void EventLoop::Adopt(HttpConnection::Socket socket,
                      std::shared_ptr<boost::asio::ssl::context> tls) {
  boost::asio::post(context_, [this, socket = std::move(socket), tls = std::move(tls)]() mutable {
    if (site_.is_draining || !MakeRoom()) return;
    std::list<std::shared_ptr<HttpConnection>> added(1);
    const auto connection = added.front() = HttpConnection::Create(
        std::move(socket), std::move(tls), site_, [this, entry = added.begin()] {
          connections_.erase(entry);
          --site_.connections;
        });
    connections_.splice(connections_.end(), added);
    ++site_.connections;
    connection->Start();
  });
}

void EventLoop::CloseIdle() {
  boost::asio::post(context_, [this] {
    CloseIf([](const HttpConnection& each) { return each.idle_since() != absl::InfiniteFuture(); });
  });
}

void EventLoop::Stop() noexcept {  // NOLINT(bugprone-exception-escape): a thread cannot be left.
  if (!thread_.joinable()) return;
  boost::asio::post(context_, [this] {
    is_stopping_ = true;
    timer_.cancel();
  });
  thread_.join();
}

}  // namespace tokenfeed::server
