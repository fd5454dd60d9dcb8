#include "server/transport/http/http_server.h"

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <filesystem>
#include <utility>

#include "core/base/status.h"
#include "server/transport/http/event_loop.h"

namespace tokenfeed::server {
namespace {

namespace asio = boost::asio;
using AnyProtocol = asio::generic::stream_protocol;

// If the host has both IPv4 and IPv6 addresses, IPv4 is used.
AnyProtocol::endpoint EndpointOf(const Address& address,
                                 const asio::io_context::executor_type& executor) {
  if (address.is_unix()) return asio::local::stream_protocol::endpoint(address.path);
  const bool is_bracketed = address.host.starts_with('[');
  const std::string host =
      is_bracketed ? address.host.substr(1, address.host.size() - 2) : address.host;
  const auto found = asio::ip::tcp::resolver(executor).resolve(
      host, std::to_string(address.port), asio::ip::tcp::resolver::numeric_service);
  for (const auto& each : found) {
    if (each.endpoint().address().is_v4()) return each.endpoint();
  }
  return found.begin()->endpoint();
}

std::shared_ptr<asio::ssl::context> NewTlsContext(const Pems& pems) {
  using asio::ssl::context;
  const auto tls = std::make_shared<context>(context::tls_server);
  tls->set_options(context::no_tlsv1 | context::no_tlsv1_1 | SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(tls->native_handle(), 0);
  SSL_CTX_set_session_cache_mode(tls->native_handle(), SSL_SESS_CACHE_OFF);
  tls->use_certificate_chain(asio::buffer(pems.cert));
  tls->use_private_key(asio::buffer(pems.key), context::pem);
  if (!pems.ca.empty()) {
    tls->add_certificate_authority(asio::buffer(pems.ca));
    tls->set_verify_mode(asio::ssl::verify_peer | asio::ssl::verify_fail_if_no_peer_cert);
  }
  return tls;
}

// Connections may take half of the file descriptors and, while idle, a quarter of the memory.
size_t MostConnections(uint64_t max_memory, bool is_secure) {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::min<uint64_t>(descriptors.rlim_cur / 2,
                            max_memory / 4 / (is_secure ? 128 << 10 : 8 << 10));
}

}  // namespace

// Accepts connections on the first event loop, and gives them to the loops in turn. The constructor
// throws if it cannot listen.
class HttpServer::Listener {
 public:
  Listener(Site& site, const ServerTls& tls, Address& address, size_t threads)
      : tls_(tls),
        loops_(NewLoops(
            site, MostConnections(site.backend.limits.max_memory, tls.pems() != nullptr), threads)),
        acceptor_(loops_[0].executor(), EndpointOf(address, loops_[0].executor())),
        pause_(loops_[0].executor()) {
    TlsContext();
    if (!address.is_unix()) {
      const AnyProtocol::endpoint bound = acceptor_.local_endpoint();
      asio::ip::tcp::endpoint tcp;
      std::memcpy(tcp.data(), bound.data(), bound.size());
      address.port = tcp.port();
    }
    asio::post(acceptor_.get_executor(), [this] { Accept(); });
  }

  void Drain() {
    asio::post(acceptor_.get_executor(), [this] { acceptor_.close(); });
    for (EventLoop& loop : loops_) loop.CloseIdle();
  }

  void Stop() {
    for (EventLoop& loop : loops_) loop.Stop();
  }

 private:
  static std::deque<EventLoop> NewLoops(Site& site, size_t most_connections, size_t threads) {
    std::deque<EventLoop> loops;
    while (loops.size() < threads)
      loops.emplace_back(site, std::max<size_t>(1, most_connections / threads));
    return loops;
  }

  std::shared_ptr<asio::ssl::context> TlsContext() {
    const std::shared_ptr<const Pems> pems = tls_.pems();
    if (std::exchange(pems_, pems) != pems) tls_context_ = NewTlsContext(*pems);
    return tls_context_;
  }

  void Accept() {
    if (!acceptor_.is_open()) return;
    EventLoop& loop = loops_[accepted_++ % loops_.size()];
    acceptor_.async_accept(loop.executor(), [this, &loop](boost::system::error_code fault,
                                                          HttpConnection::Socket socket) {
      if (!fault) {
        Accept();
        loop.Adopt(std::move(socket), TlsContext());
      } else if (acceptor_.is_open()) {  // As when there is no descriptor left.
        pause_.expires_after(std::chrono::milliseconds(100));
        pause_.async_wait([this](boost::system::error_code /*cancelled*/) { Accept(); });
      }
    });
  }

  const ServerTls& tls_;
  std::shared_ptr<const Pems> pems_;
  std::shared_ptr<asio::ssl::context> tls_context_;  // Of `pems_`.
  std::deque<EventLoop> loops_;
  asio::basic_socket_acceptor<AnyProtocol, asio::io_context::executor_type> acceptor_;
  asio::steady_timer pause_;
  size_t accepted_ = 0;
};

HttpServer::HttpServer(const Backend& backend, const ServerTls& tls, Metrics& metrics,
                       absl::Duration max_connection_age)
    : site_{backend, metrics.ForMethod(Site::kUnrouted), max_connection_age}, tls_(tls) {}

HttpServer::~HttpServer() { Stop(); }  // NOLINT(bugprone-exception-escape): as EventLoop::Stop.

void HttpServer::Add(HttpRoute route, Metrics& metrics) {
  MethodMetrics series = metrics.ForMethod(route.method.name);
  site_.routes.emplace(route.path,
                       Site::Route{route.verb, std::move(route.method), std::move(series)});
}

absl::Status HttpServer::Listen(Address& address, size_t threads) {
  if (address.is_unix()) {
    TF_RETURN_IF_ERROR(CheckSocketIsFree(address.path));
    if (std::filesystem::is_socket(address.path)) std::filesystem::remove(address.path);
  }
  try {
    listener_ = std::make_unique<Listener>(site_, tls_, address, threads);
    return absl::OkStatus();
  } catch (const boost::system::system_error& error) {
    return Error(absl::StatusCode::kUnavailable, "cannot serve HTTP on %s: %s", address.ToString(),
                 error.code().message());
  }
}

void HttpServer::Drain() {
  if (listener_ && !site_.is_draining.exchange(true)) listener_->Drain();
}

void HttpServer::Stop() {
  Drain();
  if (listener_) listener_->Stop();
}

}  // namespace tokenfeed::server
