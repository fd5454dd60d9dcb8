#include "server/cli/command_line.h"

#include <memory>
#include <string>
#include <vector>

#include "server/cli/flags.h"
#include "server/cli/health.h"
#include "server/commands/terminal.h"
#include "server/runtime/guarded.h"
#include "server/runtime/log.h"

namespace tokenfeed::server {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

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
  std::vector actions = {AddHealth(app)};
  AddClientCommands(app, target, actions);
  AddCorpusCommands(app, target, actions);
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
