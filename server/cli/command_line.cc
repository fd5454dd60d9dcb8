#include "server/cli/command_line.h"

#include <map>
#include <string>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"

#include "server/cli/health.h"
#include "server/cli/log.h"
#include "server/cli/serve.h"

namespace tokenfeed::server {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;
constexpr size_t kMaxThreads = 1024;
constexpr uint64_t kMaxWordCacheBytes = uint64_t{64} << 30;

// --some-flag is also set by TOKENFEED_SOME_FLAG.
std::string VariableFor(const std::string& flag) {
  return "TOKENFEED_" + absl::AsciiStrToUpper(absl::StrReplaceAll(flag, {{"-", "_"}}));
}

template <typename T>
CLI::Option* AddFlag(CLI::App& command, const std::string& name, T& value, const char* type,
                     const std::string& help) {
  return command.add_option("--" + name, value, help)->envname(VariableFor(name))->type_name(type);
}

// Takes such values as 4096, 64MiB and 1M.
CLI::Validator Size() { return CLI::AsSizeValue(/*kb_is_1000=*/true).description(""); }

CLI::Validator Between(uint64_t least, uint64_t most) {
  return CLI::Range(least, most).description("");
}

void AddLimit(CLI::App& command, const std::string& name, uint64_t& value, const char* usual,
              const std::string& help, uint64_t least = 1,
              uint64_t most = Limits::kMaxMessageBytes) {
  AddFlag(command, name, value, "SIZE", help)
      ->transform(Size())
      ->check(Between(least, most))
      ->default_str(usual);
}

void AddTime(CLI::App& command, const std::string& name, absl::Duration& value,
             const std::string& help, absl::Duration least = absl::ZeroDuration()) {
  const auto parse = [&value, name, least](const std::string& text) {
    if (absl::ParseDuration(text, &value) && value >= least) return;
    throw CLI::ValidationError(
        "--" + name, "takes a time such as 30s or 5m, of at least " + absl::FormatDuration(least));
  };
  command.add_option_function<std::string>("--" + name, parse, help)
      ->envname(VariableFor(name))
      ->type_name("TIME")
      ->default_str(absl::FormatDuration(value));
}

void AddLimitFlags(CLI::App& serve, Limits& limits) {
  AddLimit(serve, "max-request-bytes", limits.max_request_bytes, "64MiB", "The largest request");
  AddLimit(serve, "max-inputs", limits.max_inputs, "1M", "The most inputs in one request");
  AddLimit(serve, "max-reply-bytes", limits.max_reply_bytes, "256MiB", "The largest reply");
  AddLimit(serve, "max-inflight-bytes", limits.max_inflight_bytes, "512MiB",
           "The most that all calls together may hold", 1 << 20, uint64_t{1} << 50);
  AddLimit(serve, "max-streams", limits.max_streams, "1024", "The most streams open at once");
  AddLimit(serve, "max-held-tokens", limits.max_held_tokens, "32Mi",
           "The most tokens that a stream holds back for better rows");
  AddTime(serve, "stall-timeout", limits.stall_timeout,
          "After waiting this long for its client, a call may be ended to make room for others");
}

void AddSecurityFlags(CLI::App& serve, ServeFlags& flags) {
  AddFlag(serve, "tls-cert", flags.tls.cert, "FILE",
          "Use TLS, with this PEM certificate and chain. The TLS files are reloaded on change");
  AddFlag(serve, "tls-key", flags.tls.key, "FILE", "The certificate's PEM private key");
  AddFlag(serve, "tls-client-ca", flags.tls.ca, "FILE",
          "Demand of clients a certificate from one of these authorities");
  AddFlag(serve, "token-file", flags.token_file, "FILE",
          "Demand of calls the bearer token in this file");
}

void AddServeFlags(CLI::App& serve, ServeFlags& flags) {
  AddFlag(serve, "tokenizer", flags.tokenizers, "[NAME=]SOURCE",
          "A folder, a file, or a Hugging Face Hub name with an optional @revision. Repeat it to "
          "serve several; the first is the default")
      ->delimiter(',')
      ->required();
  AddFlag(serve, "listen", flags.addresses, "ADDRESS", "HOST:PORT or unix:PATH. May be repeated")
      ->delimiter(',')
      ->default_str(flags.addresses.front());
  AddFlag(serve, "metrics-listen", flags.metrics_address, "HOST:PORT", "Where /metrics is served")
      ->capture_default_str();
  AddFlag(serve, "health-listen", flags.health_address, "ADDRESS",
          "Serve health checks here too, without TLS, for probes");
  AddFlag(serve, "threads", flags.threads, "N",
          "Workers for large requests; one more is kept for small ones. Default: the usable CPUs")
      ->check(Between(1, kMaxThreads));
  AddFlag(serve, "word-cache-bytes", flags.word_cache_bytes, "SIZE",
          "The word caches' budget over all tokenizers and threads. Default: 32MiB for each thread "
          "and tokenizer, at most 512MiB")
      ->transform(Size())
      ->check(Between(0, kMaxWordCacheBytes));
  AddLimitFlags(serve, flags.limits);
  AddSecurityFlags(serve, flags);
  AddTime(serve, "grace-period", flags.grace_period, "How long open calls have after SIGTERM");
  AddTime(serve, "max-connection-age", flags.max_connection_age,
          "Have clients reconnect after this long, and so find new replicas", absl::Seconds(1));
  AddFlag(serve, "log-format", flags.log_format, "text|json", "How standard error is written")
      ->transform(
          CLI::CheckedTransformer(std::map<std::string, LogFormat>{{"text", LogFormat::kText},
                                                                   {"json", LogFormat::kJson}},
                                  CLI::ignore_case)
              .description(""))
      ->default_str("text");
  AddFlag(serve, "data-root", flags.data_root, "DIR",
          "The folder whose files ReadDataset may read. Without it, that call is off");
  AddFlag(serve, "cache-dir", flags.cache_dir, "DIR",
          "Where data sets' tokens and plans are kept. Servers may share it")
      ->default_str("~/.cache/tokenfeed");
  AddFlag(serve, "max-cache-bytes", flags.max_cache_bytes, "SIZE",
          "The most that the files in --cache-dir may take")
      ->transform(Size())
      ->check(Between(1, INT64_MAX))
      ->default_str("100GiB");
}

}  // namespace

int RunCommandLine(int argc, const char* const* argv) {
  CLI::App app("Turns text into model-ready batches.", "tokenfeed");
  app.set_version_flag("--version", "tokenfeed " TOKENFEED_VERSION);
  app.require_subcommand(1);
  ServeFlags flags;
  CLI::App& serve = *app.add_subcommand("serve", "Run the gRPC service");
  serve.footer("Example:\n  tokenfeed serve --tokenizer gpt2 --tokenizer mine=./my-tokenizer");
  AddServeFlags(serve, flags);
  std::string checked;
  CLI::App& health = *app.add_subcommand("health", "Exit with 0 if a server is serving, else 1");
  health.footer("Example:\n  tokenfeed health --server unix:/run/tokenfeed/socket");
  health
      .add_option(
          "--server", checked,
          "An address without TLS. Default: TOKENFEED_HEALTH_LISTEN, else TOKENFEED_LISTEN, "
          "else " +
              flags.addresses.front())
      ->type_name("ADDRESS");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  const absl::Status status = health.parsed() ? Health(checked) : Serve(flags);
  if (!status.ok()) Log(Severity::kError, std::string(status.message()));
  return status.ok() ? 0 : kFailure;
}

}  // namespace tokenfeed::server
