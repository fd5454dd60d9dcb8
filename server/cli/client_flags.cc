// The flags of the commands that are clients of the service.

#include <memory>

#include "server/cli/flags.h"
#include "server/commands/commands.h"

namespace tokenfeed::server {
namespace {

// Adds the subcommand `name`, with the flags that choose its tokenizer and its server.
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
                                          {{"text", Syntax::kText},
                                           {"jsonl", Syntax::kJsonLines},
                                           {"json", Syntax::kJson},
                                           {"csv", Syntax::kCsv},
                                           {"tsv", Syntax::kTsv}},
                                          "Default: by the file's name");
  CLI::Option* key =
      command
          .add_option("--key", input.key,
                      "The key or column of the text. With it, lines of text are read as JSON")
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

// Adds --file and the positional arguments, which exclude each other. Returns the arguments'
// option.
CLI::Option* AddInputs(CLI::App& command, commands::InputFlags& input, const char* name,
                       const char* help) {
  CLI::Option* files = command
                           .add_option("-f,--file", input.files,
                                       "Read each record of these. Default: standard input")
                           ->type_name("FILE");
  return AddArguments(command, name, input.arguments, help)->excludes(files);
}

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

Action AddChunk(CLI::App& app, Target& target) {
  const auto flags = std::make_shared<commands::ChunkFlags>();
  CLI::App& command =
      AddClient(app, "chunk", "Cut documents into passages that fit a model",
                "  tokenfeed chunk -t ./model --max-tokens 256 manual.md\n"
                "  tokenfeed chunk -t ./model --max-tokens 512 --prefix 'passage: ' posts.parquet",
                target);
  AddArguments(
      command, "FILE", flags->input.files,
      "Files of records, or text files that are each one document. Default: standard input");
  AddTextFlags(command, flags->input, flags->chunking.add_special_tokens);
  command
      .add_option("--max-tokens", flags->chunking.max_tokens,
                  "The most in a chunk, with its prefix and special tokens")
      ->type_name("N")
      ->check(Between(1, INT32_MAX))
      ->required();
  command
      .add_option("--overlap-tokens", flags->chunking.overlap_tokens,
                  "The most that a chunk shares with the one before")
      ->type_name("N");
  command.add_option("--prefix", flags->chunking.prefix, "What the model gets before each chunk")
      ->type_name("TEXT");
  return ClientAction(command, target, flags, commands::ShowChunks);
}

Action AddChat(CLI::App& app, Target& target) {
  const auto flags = std::make_shared<commands::ChatFlags>();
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
  AddChatFlags(command, flags->options, target)->excludes("--server");
  return ClientAction(command, target, flags, commands::ShowChats);
}

}  // namespace

CLI::Option* AddChatFlags(CLI::App& command, ChatOptions& options, Target& target) {
  CLI::Option* file = command
                          .add_option("--chat-template", target.chat_template,
                                      "A Jinja file to use instead of the tokenizer's own")
                          ->type_name("FILE");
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
  command
      .add_option("--now", options.now, "The time that the template is told, in seconds since 1970")
      ->type_name("N");
  return file;
}

void AddClientCommands(CLI::App& app, Target& target, std::vector<Action>& actions) {
  for (const auto add : {AddEncode, AddDecode, AddCount, AddPack, AddChunk, AddChat})
    actions.push_back(add(app, target));
}

}  // namespace tokenfeed::server
