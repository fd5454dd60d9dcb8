#include "server/transport/metrics_page.h"

#include <microhttpd.h>
#include <netdb.h>
#include <sys/socket.h>

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "prometheus/counter.h"
#include "prometheus/registry.h"
#include "prometheus/summary.h"
#include "prometheus/text_serializer.h"

#include "core/base/status.h"
#include "server/runtime/guarded.h"

namespace tokenfeed::server {
namespace {

constexpr unsigned kIdleSeconds = 10;

MHD_Result Respond(MHD_Connection* connection, unsigned code, std::string_view body) {
  MHD_Response* response = MHD_create_response_from_buffer(
      body.size(), const_cast<char*>(body.data()), MHD_RESPMEM_MUST_COPY);
  if (!response) return MHD_NO;
  MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "text/plain; charset=utf-8");
  // A connection that a scraper kept would become the oldest, and might be closed during a scrape.
  MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
  const MHD_Result result = MHD_queue_response(connection, code, response);
  MHD_destroy_response(response);
  return result;
}

// Returns the host's addresses, which the caller frees, or null. IPv4 is preferred to IPv6.
addrinfo* Resolve(const Address& address) {
  std::string host = address.host;
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  for (const int family : {AF_INET, AF_INET6}) {
    const addrinfo hints = {.ai_family = family, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(host.c_str(), std::to_string(address.port).c_str(), &hints, &found) == 0) {
      return found;
    }
  }
  return nullptr;
}

}  // namespace

// The libmicrohttpd server. After Listen, only the library's thread changes this object.
class MetricsPage::Daemon {
 public:
  explicit Daemon(std::function<std::string()> text) : text_(std::move(text)) {
    sockets_.reserve(kMaxConnections);  // Track must not throw through C.
  }

  bool Listen(const Address& address) {
    addrinfo* found = Resolve(address);
    if (!found) return false;
    const absl::Cleanup release = [found] { freeaddrinfo(found); };
    unsigned flags = MHD_USE_EPOLL_INTERNAL_THREAD;
    if (found->ai_family == AF_INET6) flags |= MHD_USE_IPv6;
    // The library stops accepting at its own limit, so set that higher than ours, to leave room for
    // connections that are being closed.
    constexpr unsigned kLimit = 2 * kMaxConnections;
    http_.reset(MHD_start_daemon(flags, address.port, nullptr, nullptr, Answer, this,
                                 MHD_OPTION_SOCK_ADDR, found->ai_addr,         //
                                 MHD_OPTION_CONNECTION_LIMIT, kLimit,          //
                                 MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds,  //
                                 MHD_OPTION_NOTIFY_CONNECTION, Track, this, MHD_OPTION_END));
    return http_ != nullptr;
  }

  uint16_t port() const {
    return MHD_get_daemon_info(http_.get(), MHD_DAEMON_INFO_BIND_PORT)->port;
  }

 private:
  static void Track(void* self, MHD_Connection* connection, void** /*state*/,
                    MHD_ConnectionNotificationCode event) {
    std::vector<int>& sockets = static_cast<Daemon*>(self)->sockets_;
    const int socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
      std::erase(sockets, socket);
      return;
    }
    if (sockets.size() == kMaxConnections) {
      shutdown(sockets.front(), SHUT_RDWR);  // The library sees the end, and closes the socket.
      sockets.erase(sockets.begin());
    }
    sockets.push_back(socket);
  }

  static MHD_Result Answer(void* self, MHD_Connection* connection, const char* url,
                           const char* method, const char* /*version*/, const char* /*upload*/,
                           size_t* /*upload_bytes*/, void** /*state*/) {
    const std::string_view path = url;
    const std::string_view verb = method;
    if ((path != "/metrics" && !path.starts_with("/metrics/")) ||
        (verb != "GET" && verb != "HEAD")) {
      return Respond(connection, MHD_HTTP_NOT_FOUND, "There is only GET /metrics.\n");
    }
    const auto page = Guarded(
        [&]() -> absl::StatusOr<std::string> { return static_cast<Daemon*>(self)->Scrape(); });
    if (!page.ok()) return Respond(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "Try again.\n");
    return Respond(connection, MHD_HTTP_OK, *page);
  }

  std::string Scrape() {
    const absl::Time start = absl::Now();
    std::string page = prometheus::TextSerializer().Serialize(registry_.Collect()) + text_();
    latencies_.Observe(absl::ToDoubleMicroseconds(absl::Now() - start));
    bytes_.Increment(static_cast<double>(page.size()));
    scrapes_.Increment();
    return page;
  }

  prometheus::Counter& NewCounter(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry_).Add({});
  }

  std::function<std::string()> text_;
  prometheus::Registry registry_;
  prometheus::Counter& bytes_ =
      NewCounter("exposer_transferred_bytes_total", "Bytes of this page that were served.");
  prometheus::Counter& scrapes_ = NewCounter("exposer_scrapes_total", "Scrapes of this page.");
  prometheus::Summary& latencies_ =
      prometheus::BuildSummary()
          .Name("exposer_request_latencies")
          .Help("Microseconds that it took to write this page.")
          .Register(registry_)
          .Add({}, prometheus::Summary::Quantiles{{0.5, 0.05}, {0.9, 0.01}, {0.99, 0.001}});
  std::vector<int> sockets_;  // Of the open connections, oldest first.
  // Declared last so that it stops first: its thread uses all of the above.
  std::unique_ptr<MHD_Daemon, decltype(&MHD_stop_daemon)> http_{nullptr, MHD_stop_daemon};
};

MetricsPage::MetricsPage(std::unique_ptr<Daemon> daemon) : daemon_(std::move(daemon)) {}

MetricsPage::~MetricsPage() = default;

absl::StatusOr<std::unique_ptr<MetricsPage>> MetricsPage::Start(const Address& address,
                                                                std::function<std::string()> text) {
  auto daemon = std::make_unique<Daemon>(std::move(text));
  if (!daemon->Listen(address)) {
    return Error(absl::StatusCode::kUnavailable,
                 "cannot serve metrics on %s: it is in use, or not an address of this machine",
                 Quoted(address.ToString()));
  }
  return std::unique_ptr<MetricsPage>(new MetricsPage(std::move(daemon)));
}

uint16_t MetricsPage::port() const { return daemon_->port(); }

}  // namespace tokenfeed::server
