#include "server/cli/command_line.h"

#include <string>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

#include "server/cli/log.h"
#include "server/cli/serve.h"

namespace tokenfeed::server {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;
constexpr size_t kMaxThreads = 1024;
constexpr uint64_t kMaxWordCacheBytes = uint64_t{64} << 30;

// Adds --some-flag, which TOKENFEED_SOME_FLAG sets too.
template <typename T>
CLI::Option* AddFlag(CLI::App& command, const std::string& name, T& value, const char* type,
                     const std::string& help) {
  const std::string variable = absl::AsciiStrToUpper(absl::StrReplaceAll(name, {{"-", "_"}}));
  return command.add_option("--" + name, value, help)
      ->envname("TOKENFEED_" + variable)
      ->type_name(type);
}

// Takes such values as 4096, 64MiB and 1M.
CLI::Validator Size() { return CLI::AsSizeValue(/*kb_is_1000=*/true).description(""); }

CLI::Validator Between(uint64_t least, uint64_t most) {
  return CLI::Range(least, most).description("");
}

void AddLimit(CLI::App& command, const std::string& name, uint64_t& value, const char* usual,
              const std::string& help) {
  AddFlag(command, name, value, "SIZE", help)
      ->transform(Size())
      ->check(Between(1, Limits::kMaxMessageBytes))
      ->default_str(usual);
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
  AddFlag(serve, "threads", flags.threads, "N",
          "Workers for large requests; one more is kept for small ones. Default: the usable CPUs")
      ->check(Between(1, kMaxThreads));
  AddFlag(serve, "word-cache-bytes", flags.word_cache_bytes, "SIZE",
          "The word caches' budget over all tokenizers and threads. Default: 32MiB for each thread "
          "and tokenizer, at most 512MiB")
      ->transform(Size())
      ->check(Between(0, kMaxWordCacheBytes));
  Limits& limits = flags.limits;
  AddLimit(serve, "max-request-bytes", limits.max_request_bytes, "64MiB", "The largest request");
  AddLimit(serve, "max-inputs", limits.max_inputs, "1M", "The most inputs in one request");
  AddLimit(serve, "max-reply-bytes", limits.max_reply_bytes, "256MiB", "The largest reply");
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
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  const absl::Status status = Serve(flags);
  if (!status.ok()) Log(Severity::kError, std::string(status.message()));
  return status.ok() ? 0 : kFailure;
}

}  // namespace tokenfeed::server
