// What the commands' flags have in common.

#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"

#include "core/chat/chat.h"
#include "server/cli/serve.h"
#include "server/cli/target.h"

namespace tokenfeed::server {

// A command, with what it does once the flags are parsed.
using Action = std::pair<const CLI::App*, std::function<absl::Status()>>;

void AddServeFlags(CLI::App& serve, ServeFlags& flags);
// These add commands, whose flags fill `target`. `serve`'s environment variables are not for them.
void AddClientCommands(CLI::App& app, Target& target, std::vector<Action>& actions);
void AddCorpusCommands(CLI::App& app, Target& target, std::vector<Action>& actions);

// Adds the flags that control how chats are rendered. Returns the --chat-template option.
CLI::Option* AddChatFlags(CLI::App& command, ChatOptions& options, Target& target);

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
inline CLI::Validator Size() { return CLI::AsSizeValue(/*kb_is_1000=*/true).description(""); }

inline CLI::Validator Between(uint64_t least, uint64_t most) {
  return CLI::Range(least, most).description("");
}

// Adds an option that takes the positional arguments verbatim. CLI11 would split "[a,b]" in an
// option that takes any number of values, so this one expects more than there can be.
inline CLI::Option* AddArguments(CLI::App& command, const char* name,
                                 std::vector<std::string>& values, const char* help) {
  return command.add_option(name, values, help)
      ->take_all()
      ->expected(1 << 28, -1)
      ->allow_extra_args(false)
      ->option_text(" ");
}

}  // namespace tokenfeed::server
