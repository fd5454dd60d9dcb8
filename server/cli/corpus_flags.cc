// The flags of the commands that work on whole data sets.

#include <memory>
#include <string>

#include "core/base/memory.h"
#include "core/base/status.h"
#include "server/cli/flags.h"
#include "server/corpus/corpus.h"
#include "server/transport/server.h"

namespace tokenfeed::server {
namespace {

CLI::App& AddCommand(CLI::App& app, const char* name, const char* help, const char* examples,
                     Target& target) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.footer(std::string("Examples:\n") + examples);
  command.add_option("-t,--tokenizer", target.tokenizer, "A folder, a file or a Hub name")
      ->type_name("SOURCE")
      ->required();
  return command;
}

template <typename Flags>
Action ActionOf(const CLI::App& command, const Target& target, const std::shared_ptr<Flags>& flags,
                absl::Status (*run)(const Flags&, const NamedTokenizer&)) {
  return {&command, [&target, flags, run]() -> absl::Status {
            KeepFreedMemory();
            TF_ASSIGN_OR_RETURN(const NamedTokenizer tokenizer, LoadHere(target));
            return run(*flags, tokenizer);
          }};
}

void AddDataFlags(CLI::App& command, corpus::DataFlags& flags, Target& target) {
  using enum Column::Kind;
  AddArguments(command, "FILE", flags.files, "Paths, globs, or s3:// URLs in one bucket")
      ->required();
  AddChoice<Column::Kind>(command, "--kind", flags.kind,
                          {{"text", kText},
                           {"pair", kPair},
                           {"prompt-completion", kPromptCompletion},
                           {"chat", kChat},
                           {"words", kWords},
                           {"token-ids", kTokenIds}},
                          "What a record holds. Default: text");
  command
      .add_option("--key", flags.keys,
                  "Its key or column. A second is that of a pair's other text, a completion, a "
                  "chat's prompt, or labels")
      ->type_name("KEY")
      ->allow_extra_args(false);
  command.add_flag_callback(
      "--no-special-tokens", [&] { flags.add_special_tokens = false; },
      "Leave out what the tokenizer's template adds");
  AddChatFlags(command, flags.chat, target);
}

Action AddCheck(CLI::App& app, Target& target) {
  const auto flags = std::make_shared<corpus::CheckFlags>();
  CLI::App& command =
      AddCommand(app, "check", "Report on a data set before training on it",
                 "  tokenfeed check -t gpt2 'corpus/**/*.parquet'\n"
                 "  tokenfeed check -t Qwen/Qwen3-0.6B --kind chat --max-length 4096 talks.jsonl",
                 target);
  AddDataFlags(command, flags->data, target);
  command
      .add_option("--max-length", flags->max_length,
                  "Count labels as if records were cut off at this length")
      ->type_name("N")
      ->check(Between(1, INT32_MAX));
  command.add_option("--examples", flags->examples, "How many records to name for each finding")
      ->type_name("N")
      ->capture_default_str();
  return ActionOf(command, target, flags, corpus::Check);
}

Action AddExport(CLI::App& app, Target& target) {
  using enum OverlongPolicy;
  using enum PackingStrategy;
  using corpus::ExportFormat;
  const auto flags = std::make_shared<corpus::ExportFlags>();
  CLI::App& command = AddCommand(
      app, "export", "Write a data set's tokens for another loader",
      "  tokenfeed export -t gpt2 --format megatron --append-eos -o web 'web/*.parquet'\n"
      "  tokenfeed export -t ./model --format parquet --kind chat --max-length 4096 -o sft.parquet "
      "talks.jsonl",
      target);
  AddDataFlags(command, flags->data, target);
  AddChoice<ExportFormat>(
      command, "--format", flags->format,
      {{"megatron", ExportFormat::kMegatron}, {"parquet", ExportFormat::kParquet}},
      "Megatron's .bin and .idx, or packed Parquet")
      ->required();
  command
      .add_option("-o,--output", flags->output,
                  "The Parquet file, or what comes before .bin and .idx")
      ->type_name("PATH")
      ->required();
  command.add_flag("--append-eos", flags->append_eos,
                   "End each record with the end-of-sequence token");
  command.add_flag("--skip-bad-inputs", flags->skip_bad_inputs, "Report a bad record and go on");
  command.add_option("--shuffle-seed", flags->shuffle_seed, "Default: the files' order")
      ->type_name("N");
  CLI::Option* length =
      command.add_option("--max-length", flags->packing.max_length, "The length of a Parquet row")
          ->type_name("N")
          ->check(Between(1, INT32_MAX));
  AddChoice<PackingStrategy>(command, "--strategy", flags->packing.strategy,
                             {{"densest", kDensest},
                              {"best-fit", kBestFit},
                              {"sequential", kSequential},
                              {"concatenate", kConcatenate}},
                             "Default: densest")
      ->needs(length);
  AddChoice<OverlongPolicy>(
      command, "--overlong", flags->packing.overlong,
      {{"split", kSplit}, {"truncate", kTruncate}, {"skip", kSkip}},
      "What becomes of a record longer than a row. Default: a text is split, and any other skipped")
      ->needs(length);
  return ActionOf(command, target, flags, corpus::Export);
}

Action AddInspect(CLI::App& app, Target& target) {
  const auto flags = std::make_shared<corpus::InspectFlags>();
  flags->cache_dir = DefaultCacheFolder();
  flags->max_cache_bytes = DatasetOptions().max_cache_bytes;
  CLI::App& command = AddCommand(
      app, "inspect", "Show the sequences at one step of a run, and where each is from",
      "  tokenfeed inspect -t gpt2 --data-root s3://bucket/corpus --step 41200 run-41000.json",
      target);
  command
      .add_option("REQUEST", flags->request,
                  "The run's ReadMixtureRequest or ReadDatasetRequest, as JSON")
      ->required()
      ->option_text(" ");
  command.add_option("--step", flags->step, "Counted from 0")->type_name("N")->required();
  command.add_option("--rank", flags->rank, "Default: all")->type_name("N");
  command.add_option("--data-root", flags->data_root, "As the server had it")
      ->type_name("DIR|URL")
      ->capture_default_str();
  command.add_option("--cache-dir", flags->cache_dir, "A server's may be shared")
      ->type_name("DIR")
      ->default_str("~/.cache/tokenfeed");
  command.add_option("--max-cache-bytes", flags->max_cache_bytes, "As the server's")
      ->type_name("SIZE")
      ->transform(Size())
      ->check(Between(1, INT64_MAX))
      ->default_str("100GiB");
  command.add_option("--chat-template", target.chat_template, "A Jinja file that the server had")
      ->type_name("FILE");
  AddChoice<bool>(command, "--output-format", flags->as_json, {{"text", false}, {"jsonl", true}},
                  "Default: text");
  return ActionOf(command, target, flags, corpus::Inspect);
}

}  // namespace

void AddCorpusCommands(CLI::App& app, Target& target, std::vector<Action>& actions) {
  for (const auto add : {AddCheck, AddInspect, AddExport}) actions.push_back(add(app, target));
}

}  // namespace tokenfeed::server
