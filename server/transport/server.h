#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "server/calls/bearer_token.h"
#include "server/calls/call_log.h"
#include "server/runtime/catalog.h"
#include "server/runtime/ledger.h"
#include "server/runtime/limits.h"
#include "server/runtime/metrics.h"
#include "server/runtime/scheduler.h"
#include "server/runtime/timers.h"
#include "server/transport/address.h"
#include "server/transport/health.h"
#include "server/transport/metrics_page.h"
#include "server/transport/tls.h"

namespace grpc {
class Channel;
class Server;
}  // namespace grpc

namespace tokenfeed::server {

class DataLoads;
class GrpcService;
class HttpServer;
struct Backend;

struct DatasetOptions {
  std::string data_root;   // A folder or a URL. Empty: data sets are off.
  bool any_place = false;  // Instead of a root: all that the process may read.
  std::filesystem::path cache_dir;
  uint64_t max_cache_bytes = uint64_t{100} << 30;
};

struct ServerOptions {
  // Fills the catalog. Meanwhile the health address answers NOT_SERVING.
  std::function<absl::Status(Catalog&)> load;
  std::vector<Address> addresses;
  std::optional<Address> http_address;
  std::optional<Address> metrics_address;  // Not a Unix socket.
  std::optional<Address> health_address;   // Serves health alone, and never with TLS.
  size_t workers = 1;
  std::optional<uint64_t> word_cache_bytes;  // Over all tokenizers.
  Limits limits;
  DatasetOptions datasets;
  TlsFiles tls;
  std::filesystem::path token_file;  // Empty: calls need no token.
  absl::Duration max_connection_age = absl::InfiniteDuration();
  std::optional<absl::Duration> slow_call;  // If set, calls that fail or take as long are logged.
};

// A `load` for tokenizers that are loaded already.
std::function<absl::Status(Catalog&)> Serving(std::vector<NamedTokenizer> tokenizers);

// The service, with health, reflection and metrics.
class Server {
 public:
  // Returns once it is serving. UNAVAILABLE, with the address, if one cannot be had.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);
  // Stops, with no grace, if it has not.
  ~Server();

  // As in the options, with the ports that were bound.
  const std::vector<Address>& addresses() const { return options_.addresses; }
  const std::optional<Address>& http_address() const { return options_.http_address; }
  const std::optional<Address>& metrics_address() const { return options_.metrics_address; }
  const std::optional<Address>& health_address() const { return options_.health_address; }

  Catalog& catalog() { return catalog_; }

  // What is left of --max-memory for calls.
  uint64_t memory_budget() const { return ledger_.budget(); }

  // A channel that needs no socket, and takes replies of any size. Only until Drain.
  std::shared_ptr<grpc::Channel> InProcessChannel();

  // Reads the TLS files now, which otherwise happens once a second. Thread-safe.
  void ReloadTls() { tls_->Reload(); }

  // Reports NOT_SERVING, and a moment later stops listening and tells each client to go. Gives the
  // open calls `grace` to end, and ends the rest with UNAVAILABLE. The health address stays open.
  void Drain(absl::Duration grace);
  // Drains, and closes the connections. Returns when no call is left.
  void Stop(absl::Duration grace);

 private:
  explicit Server(ServerOptions options);

  absl::Status Load();
  void UpdateHealth();
  absl::Status OpenDatasets();
  absl::Status Listen();
  absl::Status ListenForHttp();
  absl::Status ListenForHealth();
  absl::Status ExposeMetrics();
  Backend NewBackend();
  std::unique_ptr<GrpcService> NewService();

  ServerOptions options_;
  std::optional<BearerToken> token_;
  std::optional<CallLog> log_;
  std::unique_ptr<ServerTls> tls_;
  Metrics metrics_;
  Metrics unexposed_;  // Of health and reflection.
  Catalog catalog_;
  Ledger ledger_;
  HealthService health_;
  Timers timers_;
  std::unique_ptr<DataLoads> data_loads_;
  std::unique_ptr<GrpcService> service_;
  std::unique_ptr<GrpcService> health_service_;
  std::unique_ptr<HttpServer> http_;
  Scheduler scheduler_;  // Its last tasks use all of the above.
  std::unique_ptr<MetricsPage> page_;
  std::unique_ptr<grpc::Server> grpc_;
  std::unique_ptr<grpc::Server> health_grpc_;
  std::future<void> shutdown_;  // Of `grpc_`.
  std::jthread heartbeat_;
  std::jthread patrol_;
  std::jthread upkeep_;
};

}  // namespace tokenfeed::server
