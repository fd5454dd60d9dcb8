#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

#include "server/transport/address.h"

namespace tokenfeed::server {

// Serves GET /metrics over HTTP, on one thread of its own, until it is destroyed. Idle and slow
// clients delay nobody: a connection ends after one reply or ten silent seconds, and when there are
// more than kMaxConnections the oldest is closed.
class MetricsPage {
 public:
  static constexpr size_t kMaxConnections = 64;

  // `text` returns the series in Prometheus's text format. It is called at each scrape, on the
  // page's thread, and the page adds the `exposer_*` series about itself. `address` must not be a
  // Unix socket. UNAVAILABLE, naming the address, if it cannot be bound.
  static absl::StatusOr<std::unique_ptr<MetricsPage>> Start(const Address& address,
                                                            std::function<std::string()> text);
  ~MetricsPage();

  // The port that was bound.
  uint16_t port() const;

 private:
  class Daemon;

  explicit MetricsPage(std::unique_ptr<Daemon> daemon);

  std::unique_ptr<Daemon> daemon_;
};

}  // namespace tokenfeed::server
