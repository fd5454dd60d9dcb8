#include "server/cli/command_line.h"

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"

#include "server/cli/health.h"
#include "server/cli/serve.h"
#include "server/cli/target.h"
#include "server/commands/commands.h"
#include "server/commands/terminal.h"
#include "server/runtime/guarded.h"
#include "server/runtime/log.h"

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

// Takes one of the choices' names, in either letter case.
template <typename Choice, typename Value>
CLI::Option* AddChoice(CLI::App& command, const std::string& flag, Value& value,
                       const std::vector<std::pair<std::string, Choice>>& choices,
                       const std::string& help) {
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
  const auto parse = [=, &value](const std::string& text) {
    const auto found =
        std::ranges::find(choices, absl::AsciiStrToLower(text), [](auto& it) { return it.first; });
    if (found == choices.end()) throw CLI::ValidationError(flag, "takes " + names);
    value = found->second;
  };
  return command.add_option_function<std::string>(flag, parse, help)->type_name(names);
}

// Takes such values as 4096, 64MiB and 1M.
CLI::Validator Size() { return CLI::AsSizeValue(/*kb_is_1000=*/true).description(""); }

CLI::Validator Between(uint64_t least, uint64_t most) {
  return CLI::Range(least, most).description("");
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

void AddServeFlags(CLI::App& serve, ServeFlags& flags) {
  AddFlag(serve, "tokenizer", flags.tokenizers, "[NAME=]SOURCE",
          "A folder, a file, or a Hugging Face Hub name with an optional @revision. Repeat it to "
          "serve several; the first is the default")
      ->delimiter(',')
      ->required();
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
  AddFlag(serve, "metrics-listen", flags.metrics_address, "HOST:PORT", "Where /metrics is served")
      ->capture_default_str();
  AddFlag(serve, "health-listen", flags.health_address, "ADDRESS",
          "Serve health checks here too, without TLS, for probes");
  AddFlag(serve, "threads", flags.threads, "N",
          "Workers, which all calls share. Default: the usable CPUs")
      ->check(Between(1, kMaxThreads));
  AddFlag(serve, "word-cache-bytes", flags.word_cache_bytes, "SIZE",
          "The word caches' budget over all tokenizers and workers. Default: 32MiB for each worker "
          "and tokenizer, at most 512MiB and an eighth of --max-memory")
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

// Flags of the commands that are clients. `serve`'s environment variables are not for them.

// Takes the other arguments as they are. CLI11 would split "[a,b]" in an option that takes any
// number, so this one expects more than there can be.
CLI::Option* AddArguments(CLI::App& command, const char* name, std::vector<std::string>& values,
                          const char* help) {
  return command.add_option(name, values, help)
      ->take_all()
      ->expected(1 << 28, -1)
      ->allow_extra_args(false)
      ->option_text(" ");
}

// `command` with the flags that choose its tokenizer.
CLI::App& AddClient(CLI::App& app, const char* name, const char* help, const char* examples,
                    Target& target) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.footer(std::string("Examples:\n") + examples);
  command
      .add_option("-t,--tokenizer", target.tokenizer,
                  "A folder, a file or a Hub name; with --server, one of that server's names")
      ->type_name("SOURCE");
  Endpoint& endpoint = target.endpoint;
  CLI::Option* server =
      command.add_option("--server", endpoint.address, "A running server: HOST:PORT or unix:PATH")
          ->type_name("ADDRESS");
  const auto add_file = [&](const char* flag, std::filesystem::path& path, const char* meaning) {
    command.add_option(flag, path, meaning)->type_name("FILE")->needs(server);
  };
  add_file("--tls-ca", endpoint.tls_ca, "Use TLS, and trust these authorities");
  add_file("--tls-cert", endpoint.tls_cert, "This client's certificate");
  add_file("--tls-key", endpoint.tls_key, "The certificate's private key");
  add_file("--token-file", endpoint.token_file, "The bearer token");
  return command;
}

// For a command that reads texts, from files or else from `arguments`.
void AddTextFlags(CLI::App& command, commands::InputFlags& input, bool& add_special_tokens,
                  CLI::Option* arguments = nullptr) {
  CLI::Option* syntax = AddChoice<Syntax>(command, "--input-format", input.syntax,
                                          {{"text", Syntax::kText}, {"jsonl", Syntax::kJsonLines}},
                                          "Default: by the file's name");
  CLI::Option* key =
      command.add_option("--key", input.key, "Read JSON Lines, with the text in this key")
          ->type_name("KEY");
  if (arguments != nullptr) arguments->excludes(syntax, key);
  command.add_flag_callback(
      "--no-special-tokens", [&] { add_special_tokens = false; },
      "Leave out what the tokenizer's template adds");
  command.parse_complete_callback([&] {
    if (input.key && input.syntax == Syntax::kText) {
      throw CLI::ExcludesError("--key", "--input-format text");
    }
  });
}

// Returns the option of the arguments.
CLI::Option* AddInputs(CLI::App& command, commands::InputFlags& input, const char* name,
                       const char* help) {
  CLI::Option* files =
      command
          .add_option("-f,--file", input.files, "Read each line of these. Default: standard input")
          ->type_name("FILE");
  return AddArguments(command, name, input.arguments, help)->excludes(files);
}

// Each of these adds a command, and returns it with what it does once the flags are parsed.
using Action = std::pair<const CLI::App*, std::function<absl::Status()>>;

template <typename Flags>
Action ClientAction(const CLI::App& command, const Target& target, std::shared_ptr<Flags> flags,
                    absl::Status (*run)(const Flags&, const commands::Client&)) {
  return {&command, [&target, flags, run] {
            return RunAgainst(target, [&](const auto& client) { return run(*flags, client); });
          }};
}

Action AddEncode(CLI::App& app, Target& target) {
  using enum commands::OutputFormat;
  const auto flags = std::make_shared<commands::EncodeFlags>();
  CLI::App& command =
      AddClient(app, "encode", "Show texts' tokens, ids and offsets",
                "  tokenfeed encode -t gpt2 'Hello, world'\n"
                "  tokenfeed encode --server 127.0.0.1:50051 -f posts.jsonl > ids.jsonl",
                target);
  AddTextFlags(command, flags->input, flags->add_special_tokens,
               AddInputs(command, flags->input, "TEXT", "Texts"));
  AddChoice<commands::OutputFormat>(command, "--output-format", flags->output,
                                    {{"table", kTable}, {"jsonl", kJsonLines}},
                                    "Default: a table in a terminal, else JSON Lines");
  return ClientAction(command, target, flags, commands::Encode);
}

Action AddDecode(CLI::App& app, Target& target) {
  using enum commands::OutputFormat;
  const auto flags = std::make_shared<commands::DecodeFlags>();
  CLI::App& command = AddClient(app, "decode", "Turn ids into text",
                                "  tokenfeed decode -t gpt2 15496 11 995\n"
                                "  tokenfeed encode -t gpt2 Hello | tokenfeed decode -t gpt2",
                                target);
  AddInputs(command, flags->input, "ID", "The ids of one sequence");
  command.add_flag("--skip-special-tokens", flags->skip_special_tokens,
                   "Leave out every special token");
  AddChoice<commands::OutputFormat>(command, "--output-format", flags->output,
                                    {{"text", kText}, {"jsonl", kJsonLines}}, "Default: text");
  return ClientAction(command, target, flags, commands::Decode);
}

Action AddCount(CLI::App& app, Target& target) {
  const auto flags = std::make_shared<commands::CountFlags>();
  CLI::App& command = AddClient(app, "count", "Count texts' tokens",
                                "  tokenfeed count -t gpt2 'Hello, world'\n"
                                "  tokenfeed count -t gpt2 --each --key body -f posts.jsonl.gz",
                                target);
  AddTextFlags(command, flags->input, flags->add_special_tokens,
               AddInputs(command, flags->input, "TEXT", "Texts"));
  command.add_flag("--each", flags->each, "Give each text's count, not the total");
  return ClientAction(command, target, flags, commands::Count);
}

Action AddPack(CLI::App& app, Target& target) {
  using enum OverlongPolicy;
  const auto flags = std::make_shared<commands::PackFlags>();
  CLI::App& command =
      AddClient(app, "pack", "Show a data set's lengths, and what packing gains over padding",
                "  tokenfeed pack -t gpt2 --max-length 1024 --append-eos posts.jsonl", target);
  AddArguments(command, "FILE", flags->input.files, "The data set. Default: standard input");
  AddTextFlags(command, flags->input, flags->add_special_tokens);
  command.add_option("--max-length", flags->max_length, "The length of a row")
      ->type_name("N")
      ->check(Between(1, INT32_MAX))
      ->required();
  AddChoice<OverlongPolicy>(command, "--overlong", flags->overlong,
                            {{"split", kSplit}, {"truncate", kTruncate}, {"skip", kSkip}},
                            "What becomes of a text longer than a row. Default: split");
  command.add_flag("--append-eos", flags->append_eos,
                   "End each text with the end-of-sequence token");
  return ClientAction(command, target, flags, commands::Pack);
}

Action AddChat(CLI::App& app, Target& target) {
  const auto flags = std::make_shared<commands::ChatFlags>();
  ChatOptions& options = flags->options;
  CLI::App& command =
      AddClient(app, "chat", "Show conversations as the model gets them, and what is trained",
                "  tokenfeed chat -t Qwen/Qwen3-0.6B talks.jsonl\n"
                "  tokenfeed chat -t ./model --chat-template new.jinja --openai requests.jsonl",
                target);
  AddArguments(command, "FILE", flags->files,
               "A conversation on each line, or one in all. Default: standard input");
  command.add_option("--key", flags->key, "Where a record has its messages")
      ->type_name("KEY")
      ->capture_default_str();
  command
      .add_option("--chat-template", target.chat_template,
                  "A Jinja file to use instead of the tokenizer's own")
      ->type_name("FILE")
      ->excludes("--server");
  command.add_option("--template-name", options.template_name, "One of the tokenizer's templates")
      ->type_name("NAME");
  command.add_option("--variables", options.variables, "An object of the template's variables")
      ->type_name("JSON");
  AddChoice<ChatEnding>(command, "--ending", options.ending,
                        {{"generation-prompt", ChatEnding::kGenerationPrompt},
                         {"continue", ChatEnding::kContinueFinalMessage}},
                        "Default: as the last message ends");
  AddChoice<ChatLoss>(command, "--loss", options.loss,
                      {{"assistant", ChatLoss::kAssistant},
                       {"last-exchange", ChatLoss::kLastExchange},
                       {"all", ChatLoss::kAll}},
                      "What is trained. Default: assistant");
  command.add_flag_callback(
      "--openai", [&] { options.dialect = ChatDialect::kOpenAi; },
      "Adapt OpenAI requests to the template");
  command
      .add_option("--untrusted-roles", options.untrusted_roles,
                  "Roles whose text cannot spell a marker")
      ->type_name("ROLE,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--max-tokens", options.max_tokens, "Drop the oldest exchanges to fit")
      ->type_name("N");
  return ClientAction(command, target, flags, commands::ShowChats);
}

Action AddHealth(CLI::App& app) {
  const auto address = std::make_shared<std::string>();
  CLI::App& command = *app.add_subcommand("health", "Exit with 0 if a server is serving, else 1");
  command.footer("Example:\n  tokenfeed health --server unix:/run/tokenfeed/socket");
  command
      .add_option("--server", *address,
                  "An address without TLS. Default: TOKENFEED_HEALTH_LISTEN, else "
                  "TOKENFEED_LISTEN, else " +
                      ServeFlags().addresses.front())
      ->type_name("ADDRESS");
  return {&command, [address] { return Health(*address); }};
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
  Target target;
  const std::array actions = {AddHealth(app),        AddEncode(app, target), AddDecode(app, target),
                              AddCount(app, target), AddPack(app, target),   AddChat(app, target)};
  try {
    app.parse(argc, argv);
    const bool is_client = !serve.parsed() && !actions.front().first->parsed();
    if (is_client && target.tokenizer.empty() && target.endpoint.address.empty()) {
      throw CLI::RequiredError("--tokenizer or --server");
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  absl::Status status;
  if (serve.parsed()) {
    status = Serve(flags);
    if (!status.ok()) Log(Severity::kError, std::string(status.message()));
  }
  for (const auto& [command, run] : actions) {
    if (!command->parsed()) continue;
    status = Guarded(run);
    if (!status.ok()) commands::Complain("error", std::string(status.message()));
  }
  return status.ok() ? 0 : kFailure;
}

}  // namespace tokenfeed::server
