#include "server/transport/server.h"

#include <google/protobuf/stubs/logging.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"

#include "core/base/status.h"
#include "server/runtime/epoch_loads.h"
#include "server/transport/heartbeat.h"
#include "server/transport/service.h"

namespace tokenfeed::server {
namespace {

void ConfigureLibraries() {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  // The client is told of a request that does not parse, and must not be able to fill the log.
  google::protobuf::SetLogHandler(nullptr);
  // Debian's Abseil otherwise records every lock, gRPC's included, in one global graph.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

void Configure(grpc::ServerBuilder& builder) {
  // Otherwise a second server on the port would silently take some of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // gRPC checks its own limit only once it holds the whole message, and cannot name our flag.
  builder.SetMaxReceiveMessageSize(Limits::kMaxMessageBytes);
}

}  // namespace

Server::Server(const ServerOptions& options)
    : addresses_(options.addresses),
      metrics_address_(options.metrics_address),
      limits_(options.limits),
      catalog_(options.tokenizers, WorkerPool::ThreadsFor(options.workers),
               options.word_cache_bytes, metrics_),
      pool_(options.workers) {}

Server::~Server() { Stop(absl::ZeroDuration()); }

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  for (const Address& address : options.addresses) {
    if (address.is_unix()) TF_RETURN_IF_ERROR(CheckSocketIsFree(address.path));
  }
  std::unique_ptr<Server> server(new Server(options));
  TF_RETURN_IF_ERROR(server->OpenDatasets(options.datasets, options.workers));
  if (std::optional<Address>& address = server->metrics_address_) {
    TF_ASSIGN_OR_RETURN(address->port, server->metrics_.Expose(address->ToString()));
  }
  TF_RETURN_IF_ERROR(server->Listen());
  return server;
}

absl::Status Server::OpenDatasets(const DatasetOptions& options, size_t workers) {
  if (options.data_root.empty()) return absl::OkStatus();
  auto root = DataRoot::Open(options.data_root);
  TF_RETURN_IF_ERROR(WithContext("--data-root", root.status()));
  auto cache = CacheFolder::Open(options.cache_dir, options.max_cache_bytes);
  TF_RETURN_IF_ERROR(WithContext(options.cache_dir.string(), cache.status()));
  epoch_loads_ = std::make_unique<EpochLoads>(DatasetFolders{*std::move(root), *std::move(cache)},
                                              pool_, workers);
  return absl::OkStatus();
}

absl::Status Server::Listen() {
  service_ = NewService({catalog_, limits_, pool_, gate_, epoch_loads_.get()}, metrics_);
  ConfigureLibraries();
  grpc::ServerBuilder builder;
  Configure(builder);
  builder.RegisterService(service_.get());
  std::vector<int> ports(addresses_.size());
  for (size_t i = 0; i < ports.size(); ++i) {
    builder.AddListeningPort(addresses_[i].ToString(), grpc::InsecureServerCredentials(),
                             &ports[i]);
  }
  grpc_ = builder.BuildAndStart();
  for (size_t i = 0; i < ports.size(); ++i) {
    if (ports[i] == 0) {
      return Error(absl::StatusCode::kUnavailable,
                   "cannot listen on %s: it is in use, or not an address open to this process",
                   addresses_[i].ToString());
    }
    if (!addresses_[i].is_unix()) addresses_[i].port = ports[i];
  }
  if (!grpc_) return absl::InternalError("gRPC did not start");
  grpc_->GetHealthCheckService()->SetServingStatus(kServiceName, true);
  heartbeat_ = StartHeartbeat(*grpc_);
  return absl::OkStatus();
}

void Server::Stop(absl::Duration grace) {
  if (!grpc_) return;
  grpc_->GetHealthCheckService()->Shutdown();
  gate_.Close(grace);
  heartbeat_ = {};
  // The last replies may still be on their way. gRPC is not given the whole grace, since it would
  // spend that on idle connections and on health watchers.
  grpc_->Shutdown(absl::ToChronoTime(absl::Now() + std::min(grace, absl::Seconds(1))));
  grpc_.reset();
}

}  // namespace tokenfeed::server
