#include "server/transport/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <climits>
#include <span>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"

#include "core/base/status.h"
#include "server/runtime/epoch_loads.h"
#include "server/runtime/process.h"
#include "server/runtime/ticker.h"
#include "server/transport/client.h"
#include "server/transport/library_logs.h"
#include "server/transport/service.h"

namespace tokenfeed::server {
namespace {

// Requests can arrive at 2 MB a millisecond.
constexpr absl::Duration kPatrolPeriod = absl::Milliseconds(20);
// A gRPC thread that has had nothing to do for a second sleeps for 100 ms, and on a quiet server a
// call that arrives meanwhile waits for it. A health check within the process keeps one awake.
constexpr absl::Duration kHeartbeatPeriod = absl::Milliseconds(500);

void ConfigureLibraries() {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  CaptureLibraryLogs();
  // Debian's Abseil otherwise records every lock, gRPC's included, in one global graph.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

void Configure(const ServerOptions& options, grpc::ServerBuilder& builder) {
  const auto set_time = [&](const char* name, absl::Duration time) {
    builder.AddChannelArgument(
        name, static_cast<int>(std::min<int64_t>(absl::ToInt64Milliseconds(time), INT_MAX)));
  };
  // gRPC checks its own limit only once it holds the whole message, and cannot name our flag.
  builder.SetMaxReceiveMessageSize(Limits::kMaxMessageBytes);
  // For what Admission cannot see: a stream's later requests as they arrive, and gRPC's own
  // services. Past this, gRPC resets streams of its own choosing.
  const uint64_t in_flight = options.limits.max_inflight_bytes;
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(in_flight + in_flight / 4 + (64 << 20)));

  // Clients that vanish without a word are found by pings, and may look for the server likewise.
  set_time(GRPC_ARG_KEEPALIVE_TIME_MS, absl::Seconds(60));
  set_time(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, absl::Seconds(60));
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  set_time(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, absl::Seconds(5));
  set_time(GRPC_ARG_MAX_CONNECTION_AGE_MS, options.max_connection_age);
}

// Fills in the ports that were bound.
absl::StatusOr<std::unique_ptr<grpc::Server>> Bind(
    grpc::ServerBuilder& builder, std::span<Address> addresses,
    const std::shared_ptr<grpc::ServerCredentials>& credentials) {
  // Otherwise a second server on the port would silently take some of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  std::vector<int> ports(addresses.size());
  for (size_t i = 0; i < ports.size(); ++i) {
    if (addresses[i].is_unix()) TF_RETURN_IF_ERROR(CheckSocketIsFree(addresses[i].path));
    builder.AddListeningPort(addresses[i].ToString(), credentials, &ports[i]);
  }
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  for (size_t i = 0; i < ports.size(); ++i) {
    if (ports[i] == 0) {
      return Error(absl::StatusCode::kUnavailable,
                   "cannot listen on %s: it is in use, or not an address open to this process",
                   addresses[i].ToString());
    }
    if (!addresses[i].is_unix()) addresses[i].port = ports[i];
  }
  if (!server) return absl::InternalError("gRPC did not start");
  server->GetHealthCheckService()->SetServingStatus(kServiceName, true);
  return server;
}

}  // namespace

Server::Server(ServerOptions options)
    : options_(std::move(options)),
      catalog_(options_.tokenizers, WorkerPool::ThreadsFor(options_.workers),
               options_.word_cache_bytes, metrics_),
      admission_(options_.limits, HeapBytes),
      pool_(options_.workers) {}

Server::~Server() { Stop(absl::ZeroDuration()); }

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  ConfigureLibraries();
  std::unique_ptr<Server> server(new Server(options));
  TF_RETURN_IF_ERROR(server->OpenDatasets());
  TF_ASSIGN_OR_RETURN(server->tls_, ServerTls::Open(options.tls));
  TF_RETURN_IF_ERROR(server->ExposeMetrics());
  TF_RETURN_IF_ERROR(server->Listen());
  TF_RETURN_IF_ERROR(server->ListenForHealth());
  return server;
}

absl::Status Server::OpenDatasets() {
  const DatasetOptions& options = options_.datasets;
  if (options.data_root.empty()) return absl::OkStatus();
  auto root = DataRoot::Open(options.data_root);
  TF_RETURN_IF_ERROR(WithContext("--data-root", root.status()));
  auto cache = CacheFolder::Open(options.cache_dir, options.max_cache_bytes);
  TF_RETURN_IF_ERROR(WithContext(options.cache_dir.string(), cache.status()));
  epoch_loads_ = std::make_unique<EpochLoads>(DatasetFolders{*std::move(root), *std::move(cache)},
                                              pool_, options_.workers);
  return absl::OkStatus();
}

absl::Status Server::ExposeMetrics() {
  if (!options_.metrics_address) return absl::OkStatus();
  metrics_.Watch("tokenfeed_inflight_bytes", "Bytes that open calls hold.", {},
                 [this] { return admission_.usage().bytes; });
  metrics_.Watch("tokenfeed_max_inflight_bytes", "The most bytes that open calls may hold.", {},
                 [this] { return options_.limits.max_inflight_bytes; });
  metrics_.Watch("tokenfeed_open_streams", "Streams that are open.", {},
                 [this] { return admission_.usage().streams; });
  metrics_.Watch("tokenfeed_max_streams", "The most streams that may be open.", {},
                 [this] { return options_.limits.max_streams; });
  metrics_.Watch("tokenfeed_workers", "Threads that may work on large requests at once.", {},
                 [this] { return options_.workers; });
  metrics_.Watch("tokenfeed_tls_reload_failing",
                 "1 while the TLS files are unusable, and the last good ones are served.", {},
                 [this] { return tls_->reload_failing() ? 1 : 0; });
  TF_ASSIGN_OR_RETURN(
      page_, MetricsPage::Start(*options_.metrics_address, [this] { return metrics_.Text(); }));
  options_.metrics_address->port = page_->port();
  return absl::OkStatus();
}

absl::Status Server::Listen() {
  if (!options_.token_file.empty()) {
    TF_ASSIGN_OR_RETURN(const std::string token, ReadTokenFile(options_.token_file));
    token_.emplace(token);
  }
  service_ = NewService({catalog_, options_.limits, pool_, admission_, epoch_loads_.get(),
                         token_ ? &*token_ : nullptr},
                        metrics_);
  grpc::ServerBuilder builder;
  Configure(options_, builder);
  builder.RegisterService(service_.get());
  TF_ASSIGN_OR_RETURN(grpc_, Bind(builder, options_.addresses, tls_->credentials()));
  tls_watch_ = StartTicker(absl::Seconds(1), [this] { ReloadTls(); });
  patrol_ = StartTicker(kPatrolPeriod, [this] { admission_.Patrol(absl::Now()); });
  heartbeat_ = StartTicker(kHeartbeatPeriod, [channel = InProcessChannel()] {
    CheckHealth(channel, kHeartbeatPeriod).IgnoreError();
    TrimHeap();
  });
  return absl::OkStatus();
}

absl::Status Server::ListenForHealth() {
  if (!options_.health_address) return absl::OkStatus();
  grpc::ServerBuilder builder;
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(32 << 20));  // Anyone may call it.
  TF_ASSIGN_OR_RETURN(health_grpc_, Bind(builder, {&*options_.health_address, 1},
                                         grpc::InsecureServerCredentials()));
  return absl::OkStatus();
}

std::shared_ptr<grpc::Channel> Server::InProcessChannel() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  return grpc_->InProcessChannel(arguments);
}

void Server::Drain(absl::Duration grace) {
  grpc_->GetHealthCheckService()->Shutdown();
  if (health_grpc_) health_grpc_->GetHealthCheckService()->Shutdown();
  admission_.Close(grace);
}

void Server::Stop(absl::Duration grace) {
  if (!grpc_) return;
  Drain(grace);
  patrol_ = {};
  heartbeat_ = {};
  // The last replies may still be on their way. gRPC is not given the whole grace, since it would
  // spend that on idle connections and on health watchers.
  grpc_->Shutdown(absl::ToChronoTime(absl::Now() + std::min(grace, absl::Seconds(1))));
  grpc_.reset();
  if (health_grpc_) health_grpc_->Shutdown(absl::ToChronoTime(absl::Now()));
  health_grpc_.reset();
}

}  // namespace tokenfeed::server
