#include "server/cli/serve.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <initializer_list>
#include <iostream>
#include <memory>
#include <tuple>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/time/clock.h"

#include "core/base/status.h"
#include "core/hub/options.h"
#include "server/cli/private_socket.h"
#include "server/cli/roster.h"
#include "server/runtime/guarded.h"
#include "server/runtime/heap_trimmer.h"
#include "server/runtime/log.h"
#include "server/runtime/machine.h"
#include "server/runtime/process.h"
#include "server/runtime/ticker.h"
#include "server/transport/library_logs.h"
#include "server/transport/server.h"

namespace tokenfeed::server {
namespace {

constexpr int kListenerLost = SIGUSR2;

// Until the server starts there is nothing to wind down, so a stop signal exits at once. That takes
// a handler, since process 1 of a container ignores signals that have none.
void ExitOnStopSignals() {
  for (const int number : {SIGTERM, SIGINT}) std::signal(number, [](int) { std::_Exit(0); });
  std::signal(SIGPIPE, SIG_IGN);
}

// Blocks or unblocks the signals for this thread and the threads that it starts later, and returns
// their set. A signal that all threads block is seen only by sigwait.
sigset_t MaskSignals(int how, std::initializer_list<int> numbers) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : numbers) sigaddset(&signals, number);
  pthread_sigmask(how, &signals, nullptr);
  return signals;
}

// Leaks the server instead of stopping it, which would wait for any work that is stuck on a disk.
// Its connections close when the process ends.
void Abandon(std::unique_ptr<Server> server) {
  absl::SleepFor(absl::Milliseconds(250));  // The last replies may still be on their way.
  std::ignore = server.release();
}

Limits ReadLimitFlags(const ServeFlags& flags) {
  Limits limits = flags.limits;
  limits.max_memory = flags.max_memory.value_or(UsableMemory());
  limits.max_inflight_bytes = flags.max_inflight_bytes.value_or(limits.DefaultInflightBytes());
  limits.max_streams = flags.max_streams.value_or(limits.DefaultStreams());
  return limits;
}

DatasetOptions ReadDatasetFlags(const ServeFlags& flags) {
  DatasetOptions options{.data_root = flags.data_root, .cache_dir = flags.cache_dir};
  if (flags.cache_dir.empty()) options.cache_dir = DefaultCacheFolder();
  if (flags.max_cache_bytes) options.max_cache_bytes = *flags.max_cache_bytes;
  return options;
}

absl::StatusOr<ServerOptions> ReadFlags(const ServeFlags& flags) {
  ServerOptions options{.workers = flags.threads.value_or(UsableCpus()),
                        .word_cache_bytes = flags.word_cache_bytes,
                        .limits = ReadLimitFlags(flags),
                        .datasets = ReadDatasetFlags(flags),
                        .tls = flags.tls,
                        .token_file = flags.token_file,
                        .max_connection_age = flags.max_connection_age};
  for (const std::string& text : flags.addresses) {
    TF_ASSIGN_OR_RETURN(options.addresses.emplace_back(), Address::Parse(text));
  }
  TF_ASSIGN_OR_RETURN(options.metrics_address, Address::Parse(flags.metrics_address));
  if (options.metrics_address->is_unix()) {
    return InvalidArgument("--metrics-listen takes HOST:PORT");
  }
  if (!flags.health_address.empty()) {
    TF_ASSIGN_OR_RETURN(options.health_address, Address::Parse(flags.health_address));
  }
  if (!flags.http_address.empty()) {
    TF_ASSIGN_OR_RETURN(options.http_address, Address::Parse(flags.http_address));
  }
  if (flags.slow_call != absl::InfiniteDuration()) options.slow_call = flags.slow_call;
  if (options.addresses.empty()) return InvalidArgument("--listen needs a value");
  return options;
}

absl::StatusOr<std::unique_ptr<Roster>> ReadRoster(const ServeFlags& flags,
                                                   const ServerOptions& options) {
  constexpr size_t kLeastThreads = 4;  // Some may be waiting for the Hub.
  // A private server has one tokenizer, so a comma is a part of its path.
  const std::vector<std::string> whole = {absl::StrJoin(flags.tokenizers, ",")};
  TF_ASSIGN_OR_RETURN(auto sources, ParseSources(flags.private_to ? whole : flags.tokenizers));
  return std::make_unique<Roster>(
      Roster::Options{.fixed = std::move(sources),
                      .file = flags.private_to ? "" : flags.tokenizers_file,
                      .chat_templates = flags.chat_templates,
                      .threads = std::max(kLeastThreads, options.workers),
                      .max_memory = options.limits.max_memory});
}

// Starts a thread that follows --tokenizers-file for as long as the process lasts. Setting the
// returned flag makes it read the file and its tokenizers again.
std::shared_ptr<std::atomic<bool>> StartFollowing(std::unique_ptr<Roster> roster, Server& server) {
  auto afresh = std::make_shared<std::atomic<bool>>();
  StartTicker(absl::Milliseconds(500), [roster = std::move(roster), &server, afresh] {
    roster->Follow(server.catalog(), afresh->exchange(false));
  }).detach();
  return afresh;
}

void LogStart(const Server& server, const ServerOptions& options) {
  if (const auto& address = server.metrics_address()) {
    Log(Severity::kInfo, absl::StrFormat("metrics at http://%s/metrics", address->ToString()));
  }
  if (const auto& address = server.health_address()) {
    Log(Severity::kInfo, "health checks on " + address->ToString());
  }
  if (const auto& address = server.http_address())
    Log(Severity::kInfo, "HTTP on " + address->ToString());
  const Limits& limits = options.limits;
  Log(Severity::kInfo,
      absl::StrFormat(
          "--max-memory is %d MiB, of which calls may take %d MiB; --max-inflight-bytes "
          "is %d MiB, and --max-streams %d",
          limits.max_memory >> 20, server.memory_budget() >> 20, limits.max_inflight_bytes >> 20,
          limits.max_streams));
  if (server.memory_budget() < limits.max_request_bytes / 2) {
    Log(Severity::kWarning,
        "--max-memory leaves so little room that a large request may take the process past it "
        "while arriving");
  }
  for (const Address& address : server.addresses()) {
    Log(Severity::kInfo,
        absl::StrFormat("serving on %s with %d workers", address.ToString(), options.workers));
  }
}

// Makes the socket the only way in, guarded only by its folder's permissions. This overrides any
// TOKENFEED_* variables that were inherited from the parent and are meant for other servers.
void MakePrivate(const PrivateSocket& socket, ServerOptions& options) {
  options.addresses = {socket.address()};
  options.http_address.reset();
  options.metrics_address.reset();
  options.health_address.reset();
  options.tls = {};
  options.token_file.clear();
  options.datasets.any_place = true;
  options.limits.allow_request_templates = true;
}

}  // namespace

std::filesystem::path DefaultCacheFolder() { return hub::UserCacheFolder() / "tokenfeed"; }

absl::Status Serve(const ServeFlags& flags) {
  // A SIGHUP that comes during start-up stays pending until the server is serving.
  MaskSignals(SIG_BLOCK, {SIGHUP});
  ExitOnStopSignals();
  SetLogFormat(flags.log_format);
  CaptureLibraryLogs();
  OnListenerLost([] { kill(getpid(), kListenerLost); });
  RaiseDescriptorLimit();
  std::unique_ptr<PrivateSocket> socket;
  if (flags.private_to) {
    TF_ASSIGN_OR_RETURN(socket, PrivateSocket::Create(*flags.private_to));
  }
  TF_ASSIGN_OR_RETURN(ServerOptions options, ReadFlags(flags));
  if (socket) MakePrivate(*socket, options);
  HeapTrimmer::BoundArenas(options.limits.max_memory);
  const sigset_t signals = MaskSignals(SIG_BLOCK, {SIGTERM, SIGINT, SIGHUP, kListenerLost});
  TF_ASSIGN_OR_RETURN(std::unique_ptr<Roster> roster, ReadRoster(flags, options));
  options.load = [&](Catalog& catalog) {
    MaskSignals(SIG_UNBLOCK, {SIGTERM, SIGINT});  // A download may take long.
    const absl::Status status = roster->Load(catalog);
    MaskSignals(SIG_BLOCK, {SIGTERM, SIGINT});
    return status;
  };
  TF_ASSIGN_OR_RETURN(auto server, Guarded([&] { return Server::Start(options); }));
  const bool follows = !socket && !flags.tokenizers_file.empty();
  const auto afresh = follows ? StartFollowing(std::move(roster), *server) : nullptr;
  LogStart(*server, options);
  if (socket) std::cout << socket->address().ToString() << '\n' << std::flush;
  int number = 0;
  while (sigwait(&signals, &number) == 0 && number == SIGHUP) {
    server->ReloadTls();
    if (afresh) *afresh = true;
    Log(Severity::kInfo, "SIGHUP: any TLS files have been read again");
  }
  Log(Severity::kInfo, "stopping");
  server->Drain(flags.grace_period);
  Abandon(std::move(server));
  if (number != kListenerLost) return absl::OkStatus();
  return absl::UnavailableError("stopped, as connections can no longer be accepted");
}

}  // namespace tokenfeed::server
