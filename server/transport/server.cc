#include "server/transport/server.h"

#include <grpc/grpc.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <span>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"

#include "core/base/status.h"
#include "core/storage/any_place.h"
#include "server/calls/service.h"
#include "server/runtime/data_loads.h"
#include "server/runtime/guarded.h"
#include "server/runtime/heap_trimmer.h"
#include "server/runtime/log.h"
#include "server/runtime/process.h"
#include "server/runtime/ticker.h"
#include "server/transport/client.h"
#include "server/transport/grpc_service.h"
#include "server/transport/http/http_server.h"
#include "server/transport/library_logs.h"
#include "server/transport/reflection.h"

namespace tokenfeed::server {
namespace {

using namespace std::chrono_literals;

// Requests can arrive at 2 MB a millisecond.
constexpr absl::Duration kPatrolPeriod = absl::Milliseconds(10);
// A gRPC thread that has had nothing to do for a second sleeps for 100 ms, and on a quiet server a
// call that arrives meanwhile waits for it. A health check within the process keeps one awake.
constexpr absl::Duration kHeartbeatPeriod = absl::Milliseconds(500);

// A call that crosses the GOAWAY is CANCELLED. Clients that watch the health are gone by then.
constexpr absl::Duration kNoticePeriod = absl::Milliseconds(250);

void ConfigureLibraries() {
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
  // The last resort, for what the ledger cannot tell apart. Past this, gRPC resets streams of its
  // own choosing.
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
    grpc::ServerBuilder& builder, GrpcService& service, std::span<Address> addresses,
    const std::shared_ptr<grpc::ServerCredentials>& credentials) {
  builder.RegisterCallbackGenericService(&service);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);  // See TakeParcel.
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
  return server;
}

Scheduler::WaitObserver CountWaits(Metrics& metrics) {
  return [small = metrics.ForQueueWaits(false), large = metrics.ForQueueWaits(true)](
             bool heavy, WorkerTime waited) {
    (heavy ? large : small).Add(absl::Seconds(waited.count()));
  };
}

}  // namespace

std::function<absl::Status(Catalog&)> Serving(std::vector<NamedTokenizer> tokenizers) {
  return [tokenizers = std::move(tokenizers)](Catalog& catalog) {
    catalog.Serve(tokenizers);
    return absl::OkStatus();
  };
}

Server::Server(ServerOptions options)
    : options_(std::move(options)),
      catalog_(options_.workers,
               CacheBudget::For(options_.word_cache_bytes, options_.limits.max_memory), metrics_),
      ledger_(options_.limits, ResidentBytes(),
              [this] { return HeapBytes() + catalog_.cache_bytes(); }),
      scheduler_(options_.workers, CountWaits(metrics_)) {
  if (options_.slow_call) log_.emplace(*options_.slow_call);
}

Server::~Server() { Stop(absl::ZeroDuration()); }

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  ConfigureLibraries();
  std::unique_ptr<Server> server(new Server(options));
  TF_ASSIGN_OR_RETURN(server->tls_, ServerTls::Open(options.tls));
  if (!options.token_file.empty()) {
    TF_ASSIGN_OR_RETURN(const std::string token, ReadTokenFile(options.token_file));
    server->token_.emplace(token);
  }
  TF_RETURN_IF_ERROR(server->ListenForHealth());
  TF_RETURN_IF_ERROR(server->Load());
  TF_RETURN_IF_ERROR(server->OpenDatasets());
  server->UpdateHealth();
  TF_RETURN_IF_ERROR(server->ListenForHttp());
  TF_RETURN_IF_ERROR(server->ExposeMetrics());
  TF_RETURN_IF_ERROR(server->Listen());
  return server;
}

void Server::UpdateHealth() { health_.SetServing(!Catalog::View(catalog_).All().empty()); }

absl::Status Server::Load() {
  if (options_.word_cache_bytes >= options_.limits.max_memory) {
    return Error(
        absl::StatusCode::kResourceExhausted,
        "--word-cache-bytes is %d, which leaves no room for calls: --max-memory, by default "
        "the container's limit, is %d",
        *options_.word_cache_bytes, options_.limits.max_memory);
  }
  TF_RETURN_IF_ERROR(options_.load(catalog_));
  catalog_.ShareCaches();
  ledger_.Settle(TrimmedResidentBytes());
  constexpr uint64_t kLeastBudget = 4 << 20;
  if (ledger_.budget() >= kLeastBudget) return absl::OkStatus();
  return Error(absl::StatusCode::kResourceExhausted,
               "the tokenizers and the word caches take %d bytes, which leaves no room for calls: "
               "--max-memory, by default the container's limit, is %d",
               ledger_.usage().memory_bytes, options_.limits.max_memory);
}

absl::Status Server::OpenDatasets() {
  const DatasetOptions& options = options_.datasets;
  if (options.data_root.empty() && !options.any_place) return absl::OkStatus();
  auto storage = options.any_place ? OpenAnyPlace() : Storage::At(options.data_root, "--data-root");
  TF_RETURN_IF_ERROR(WithContext("--data-root", storage.status()));
  auto cache = std::make_unique<CacheFolder>(
      options.cache_dir, options.max_cache_bytes, std::bind_front(Log, Severity::kWarning),
      CacheLimitNames{.max_bytes = "--max-cache-bytes", .max_memory = "--max-memory"});
  data_loads_ =
      std::make_unique<DataLoads>(*std::move(storage), std::move(cache), scheduler_, ledger_);
  return absl::OkStatus();
}

absl::Status Server::ExposeMetrics() {
  if (!options_.metrics_address) return absl::OkStatus();
  metrics_.Watch("tokenfeed_inflight_bytes", "Bytes that open calls hold.", {},
                 [this] { return ledger_.usage().inflight_bytes; });
  metrics_.Watch("tokenfeed_max_inflight_bytes", "The most bytes that open calls may hold.", {},
                 [this] { return options_.limits.max_inflight_bytes; });
  metrics_.Watch("tokenfeed_open_streams", "Streams that are open.", {},
                 [this] { return ledger_.usage().streams; });
  metrics_.Watch("tokenfeed_http_connections", "HTTP connections that are open.", {},
                 [this] { return http_ ? http_->connections() : 0; });
  metrics_.Watch("tokenfeed_max_streams", "The most streams that may be open.", {},
                 [this] { return options_.limits.max_streams; });
  metrics_.Watch("tokenfeed_workers", "How many slices of work may run at once.", {},
                 [this] { return options_.workers; });
  metrics_.Watch("tokenfeed_memory_bytes", "The process's memory, as the ledger counts it.", {},
                 [this] { return ledger_.usage().memory_bytes; });
  metrics_.Watch("tokenfeed_max_memory_bytes", "The most memory that the process may have.", {},
                 [this] { return options_.limits.max_memory; });
  metrics_.Watch("tokenfeed_usable_memory_bytes", "The memory in use at which calls are refused.",
                 {}, [this] { return ledger_.ceiling(); });
  const auto watch_wait = [this](const char* cause, Metrics::Reader read) {
    metrics_.Watch("tokenfeed_longest_wait_seconds", "The age of the oldest wait that is going on.",
                   {{"cause", cause}}, std::move(read));
  };
  watch_wait("worker", [this] { return scheduler_.longest_waits().for_worker.count(); });
  watch_wait("disk", [this] { return scheduler_.longest_waits().blocked.count(); });
  watch_wait("dataset", [this] {
    return data_loads_ ? absl::ToDoubleSeconds(data_loads_->longest_silence()) : 0;
  });
  metrics_.Watch("tokenfeed_tls_reload_failing",
                 "1 while the TLS files are unusable, and the last good ones are served.", {},
                 [this] { return tls_->reload_failing() ? 1 : 0; });
  TF_ASSIGN_OR_RETURN(
      page_, MetricsPage::Start(*options_.metrics_address, [this] { return metrics_.Text(); }));
  options_.metrics_address->port = page_->port();
  return absl::OkStatus();
}

Backend Server::NewBackend() {
  return {catalog_,
          options_.limits,
          scheduler_,
          timers_,
          ledger_,
          token_ ? &*token_ : nullptr,
          log_ ? &*log_ : nullptr};
}

// Returns a service with only health and reflection; the caller may add more.
std::unique_ptr<GrpcService> Server::NewService() {
  auto service = std::make_unique<GrpcService>(NewBackend());
  for (Method& method : health_.Methods()) service->Add(std::move(method), unexposed_);
  for (Method& method : ReflectionMethods({HealthService::kName, kServiceName})) {
    service->Add(std::move(method), unexposed_);
  }
  return service;
}

absl::Status Server::Listen() {
  service_ = NewService();
  for (Method& method : ServiceMethods(data_loads_.get())) {
    service_->Add(std::move(method), metrics_);
  }
  grpc::ServerBuilder builder;
  Configure(options_, builder);
  TF_ASSIGN_OR_RETURN(grpc_, Bind(builder, *service_, options_.addresses, tls_->credentials()));
  upkeep_ = StartTicker(absl::Seconds(1), [this] {
    ReloadTls();
    Guarded([&] {
      UpdateHealth();
      catalog_.ShareCaches();
      return absl::OkStatus();
    }).IgnoreError();  // Without memory for a larger cache, it is tried again.
  });
  patrol_ = StartTicker(kPatrolPeriod, [this, trimmer = HeapTrimmer(ledger_.ceiling())]() mutable {
    const uint64_t least_resident_bytes = trimmer.Tend(Account::Total());
    if (catalog_.TakeHasGrown()) ledger_.ExcuseGrowth();
    ledger_.Patrol(absl::Now(), least_resident_bytes);
  });
  heartbeat_ = StartTicker(kHeartbeatPeriod, [channel = InProcessChannel()] {
    CheckHealth(channel, kHeartbeatPeriod).IgnoreError();
  });
  return absl::OkStatus();
}

absl::Status Server::ListenForHttp() {
  constexpr size_t kMostThreads = 8;
  if (!options_.http_address) return absl::OkStatus();
  http_ = std::make_unique<HttpServer>(NewBackend(), *tls_, metrics_, options_.max_connection_age);
  http_->Add(HealthRoute([this] { return health_.is_serving(); }), unexposed_);
  for (HttpRoute& route : VllmRoutes()) http_->Add(std::move(route), metrics_);
  for (HttpRoute& route : RpcRoutes(ServiceMethods(data_loads_.get())))
    http_->Add(std::move(route), metrics_);
  return http_->Listen(*options_.http_address, std::min(options_.workers, kMostThreads));
}

absl::Status Server::ListenForHealth() {
  if (!options_.health_address) return absl::OkStatus();
  health_service_ = NewService();
  grpc::ServerBuilder builder;
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(32 << 20));  // Anyone may call it.
  TF_ASSIGN_OR_RETURN(health_grpc_, Bind(builder, *health_service_, {&*options_.health_address, 1},
                                         grpc::InsecureServerCredentials()));
  return absl::OkStatus();
}

std::shared_ptr<grpc::Channel> Server::InProcessChannel() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  return grpc_->InProcessChannel(arguments);
}

void Server::Drain(absl::Duration grace) {
  const absl::Time end = absl::Now() + grace;
  if (!shutdown_.valid()) {
    upkeep_ = {};
    health_.SetServing(false);
    absl::SleepFor(std::min(grace, kNoticePeriod));
    if (http_) http_->Drain();
    heartbeat_ = {};  // gRPC crashes on a call within the process once it has shut down.
    // This is gRPC's only way to send GOAWAY, and it returns once the connections have closed.
    shutdown_ = std::async(std::launch::async, [this] { grpc_->Shutdown(); });
  }
  ledger_.Close(end - absl::Now());
}

void Server::Stop(absl::Duration grace) {
  if (grpc_) {
    Drain(grace);
    patrol_ = {};
    // The last replies may still be on their way, but an idle client may be slow to hang up.
    auto patience = absl::ToChronoMilliseconds(std::min(grace, kNoticePeriod));
    for (; shutdown_.wait_for(patience) != std::future_status::ready; patience = 10ms) {
      grpc_server_cancel_all_calls(grpc_->c_server());
    }
    grpc_.reset();
  }
  if (http_) http_->Stop();
  if (health_grpc_) health_grpc_->Shutdown(absl::ToChronoTime(absl::Now()));
  health_grpc_.reset();
}

}  // namespace tokenfeed::server
