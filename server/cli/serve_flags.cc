#include <string>

#include "absl/strings/str_replace.h"
#include "absl/time/time.h"

#include "server/cli/flags.h"

namespace tokenfeed::server {
namespace {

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

template <typename Value>
void AddLimit(CLI::App& command, const std::string& name, Value& value, const char* usual,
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

void AddLimitFlags(CLI::App& serve, ServeFlags& flags) {
  Limits& limits = flags.limits;
  AddLimit(
      serve, "max-memory", flags.max_memory, "",
      "The most memory that the process may have. Default: its cgroup's limit, or the machine's",
      1 << 20, uint64_t{1} << 50);
  AddLimit(serve, "max-request-bytes", limits.max_request_bytes, "64MiB", "The largest request");
  AddLimit(serve, "max-inputs", limits.max_inputs, "1M", "The most inputs in one request");
  AddLimit(serve, "max-reply-bytes", limits.max_reply_bytes, "256MiB", "The largest reply");
  AddLimit(serve, "max-inflight-bytes", flags.max_inflight_bytes, "",
           "The most of requests and replies that all calls together may hold. Default: half of "
           "--max-memory, at most 512MiB",
           1 << 20, uint64_t{1} << 50);
  AddLimit(serve, "max-streams", flags.max_streams, "",
           "The most streams open at once. Default: 16 for each MiB of --max-memory, from 1024 to "
           "16384");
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

}  // namespace

void AddServeFlags(CLI::App& serve, ServeFlags& flags) {
  AddFlag(serve, "tokenizer", flags.tokenizers, "[NAME=]SOURCE",
          "A folder, a file, or a Hugging Face Hub name with an optional @revision. Repeat it to "
          "serve several; the first is the default")
      ->delimiter(',');
  AddFlag(serve, "tokenizers-file", flags.tokenizers_file, "FILE",
          "More tokenizers, one [NAME=]SOURCE a line. It is read again on a change, and on SIGHUP");
  serve.parse_complete_callback([&] {
    if (flags.tokenizers.empty() && flags.tokenizers_file.empty())
      throw CLI::RequiredError("--tokenizer or --tokenizers-file");
  });
  AddFlag(serve, "chat-template", flags.chat_templates, "[NAME=]FILE",
          "A Jinja file, as the default template of the tokenizer NAME or of all. With any other "
          "NAME, it is a template that requests can name. May be repeated")
      ->delimiter(',');
  serve
      .add_flag("--allow-request-templates", flags.limits.allow_request_templates,
                "Let a request bring its own chat template")
      ->envname(VariableFor("allow-request-templates"));
  AddFlag(serve, "listen", flags.addresses, "ADDRESS", "HOST:PORT or unix:PATH. May be repeated")
      ->delimiter(',')
      ->default_str(flags.addresses.front());
  AddFlag(serve, "http-listen", flags.http_address, "ADDRESS",
          "Also serve HTTP here: vLLM's endpoints for tokenizing, and each unary RPC as JSON");
  AddFlag(serve, "metrics-listen", flags.metrics_address, "HOST:PORT", "Where /metrics is served")
      ->capture_default_str();
  AddFlag(serve, "health-listen", flags.health_address, "ADDRESS",
          "Serve health checks here too, without TLS, for probes");
  AddFlag(serve, "threads", flags.threads, "N",
          "Workers, which all calls share. Default: the usable CPUs")
      ->check(Between(1, kMaxThreads));
  AddFlag(serve, "word-cache-bytes", flags.word_cache_bytes, "SIZE",
          "The word caches' budget, which tokenizers share by their use. Default: 32MiB for each "
          "tokenizer, at most 512MiB and an eighth of --max-memory")
      ->transform(Size())
      ->check(Between(0, kMaxWordCacheBytes));
  AddLimitFlags(serve, flags);
  AddSecurityFlags(serve, flags);
  AddTime(serve, "grace-period", flags.grace_period, "How long open calls have after SIGTERM");
  AddTime(serve, "max-connection-age", flags.max_connection_age,
          "Have clients reconnect after this long, and so find new replicas", absl::Seconds(1));
  AddChoice<LogFormat>(serve, "--log-format", flags.log_format,
                       {{"text", LogFormat::kText}, {"json", LogFormat::kJson}},
                       "How standard error is written")
      ->envname(VariableFor("log-format"))
      ->default_str("text");
  AddTime(serve, "log-slow-calls", flags.slow_call, "Log each call that takes this long, or fails");
  AddFlag(serve, "data-root", flags.data_root, "DIR|URL",
          "The folder, or the s3://BUCKET/PREFIX, that data sets are read from. Without it, they "
          "are off");
  AddFlag(serve, "cache-dir", flags.cache_dir, "DIR",
          "Where data sets' tokens and plans are kept. Servers may share it")
      ->default_str("~/.cache/tokenfeed");
  AddFlag(serve, "max-cache-bytes", flags.max_cache_bytes, "SIZE",
          "The most that the files in --cache-dir may take")
      ->transform(Size())
      ->check(Between(1, INT64_MAX))
      ->default_str("100GiB");
  serve
      .add_option("--private-to", flags.private_to,
                  "Serve the parent process, which has this id: listen only on a new socket, print "
                  "its address, read any path or s3:// URL, and end with that process")
      ->type_name("PID");
}

}  // namespace tokenfeed::server
