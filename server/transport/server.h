#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "server/runtime/call_gate.h"
#include "server/runtime/catalog.h"
#include "server/runtime/limits.h"
#include "server/runtime/metrics.h"
#include "server/runtime/worker_pool.h"
#include "server/transport/address.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace tokenfeed::server {

class EpochLoads;

struct DatasetOptions {
  std::filesystem::path data_root;  // Empty: ReadDataset is off.
  std::filesystem::path cache_dir;
  uint64_t max_cache_bytes = uint64_t{100} << 30;
};

struct ServerOptions {
  std::vector<NamedTokenizer> tokenizers;  // At least one, with names that differ.
  std::vector<Address> addresses;          // At least one.
  std::optional<Address> metrics_address;  // Not a Unix socket.
  size_t workers = 1;
  std::optional<uint64_t> word_cache_bytes;  // Over all tokenizers and threads.
  Limits limits;
  DatasetOptions datasets;
};

// The service, with health, reflection and metrics.
class Server {
 public:
  // Returns once it is serving. UNAVAILABLE, with the address, if one cannot be had.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);
  // Stops, with no grace, if it has not.
  ~Server();

  // As in the options, with the ports that were bound.
  const std::vector<Address>& addresses() const { return addresses_; }
  const std::optional<Address>& metrics_address() const { return metrics_address_; }

  // Reports NOT_SERVING and refuses new calls, gives the open ones `grace` to end, and cancels the
  // rest. Returns when none is left.
  void Stop(absl::Duration grace);

 private:
  explicit Server(const ServerOptions& options);

  absl::Status OpenDatasets(const DatasetOptions& options, size_t workers);
  absl::Status Listen();

  std::vector<Address> addresses_;
  std::optional<Address> metrics_address_;
  Limits limits_;
  Metrics metrics_;
  Catalog catalog_;
  CallGate gate_;
  std::unique_ptr<grpc::Service> service_;
  WorkerPool pool_;  // Its last tasks use all of the above.
  std::unique_ptr<EpochLoads> epoch_loads_;
  std::unique_ptr<grpc::Server> grpc_;
  std::jthread heartbeat_;
};

}  // namespace tokenfeed::server
