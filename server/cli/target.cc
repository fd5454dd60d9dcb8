#include "server/cli/target.h"

#include <csignal>
#include <utility>

#include "core/base/memory.h"
#include "core/base/status.h"
#include "core/hub/source.h"
#include "core/text/utf8.h"
#include "server/cli/sources.h"
#include "server/commands/terminal.h"
#include "server/runtime/machine.h"
#include "server/transport/server.h"

namespace tokenfeed::server {
namespace {

using Command = absl::FunctionRef<absl::Status(const commands::Client&)>;

// Smaller than a server's word caches, as a command often takes less time than clearing that much
// memory would.
constexpr uint64_t kCacheBytes = 16 << 20;

void Warn(std::string_view warning) { commands::Complain("warning", warning); }

absl::StatusOr<std::filesystem::path> Fetch(const std::string& source) {
  commands::ProgressLine line;
  hub::Options options = hub::Options::FromEnvironment();
  options.on_warning = Warn;
  options.on_progress = [&](const hub::Progress& progress) {
    line.Show("downloading", progress.bytes, progress.total_bytes, progress.file);
  };
  return ResolveSource(source, options);
}

absl::Status RunInProcess(const Target& target, Command command) {
  TF_ASSIGN_OR_RETURN(const NamedTokenizer named, LoadHere(target));
  // The only client is this one, which makes one call at a time.
  const Limits none{.max_request_bytes = Limits::kMaxMessageBytes,
                    .max_inputs = Limits::kMaxMessageBytes,
                    .max_reply_bytes = Limits::kMaxMessageBytes,
                    .max_inflight_bytes = uint64_t{1} << 50};
  TF_ASSIGN_OR_RETURN(auto server, Server::Start({.load = Serving({named}),
                                                  .workers = UsableCpus(),
                                                  .word_cache_bytes = kCacheBytes,
                                                  .limits = none}));
  // The server is leaked, since stopping it would take longer than most commands.
  return command(commands::Client(server.release()->InProcessChannel(), ""));
}

}  // namespace

absl::StatusOr<NamedTokenizer> LoadHere(const Target& target) {
  TF_ASSIGN_OR_RETURN(const std::filesystem::path path, Fetch(target.tokenizer));
  TokenizerSource source{.name = "default"};
  if (!target.chat_template.empty()) source.chat_templates["default"] = target.chat_template;
  TF_ASSIGN_OR_RETURN(NamedTokenizer named, LoadResolved(source, path));
  for (const std::string& warning : named.Warnings()) Warn(warning);
  return named;
}

absl::Status RunAgainst(const Target& target, Command command) {
  // A broken socket must be an error, not a signal. Output::Write handles a closed standard output.
  std::signal(SIGPIPE, SIG_IGN);
  KeepFreedMemory();
  const std::string& address = target.endpoint.address;
  if (address.empty()) return RunInProcess(target, command);
  if (!utf8::IsValid(target.tokenizer)) return InvalidArgument("--tokenizer is not valid UTF-8");
  TF_ASSIGN_OR_RETURN(auto channel, Connect(target.endpoint));
  const absl::Status status = command(commands::Client(std::move(channel), target.tokenizer));
  return absl::IsUnavailable(status) ? WithContext(address, status) : status;
}

}  // namespace tokenfeed::server
