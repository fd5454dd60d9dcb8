// What a client command calls: a running server, or one inside this process.

#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

#include "server/commands/client.h"
#include "server/runtime/catalog.h"
#include "server/transport/client.h"

namespace tokenfeed::server {

struct Target {
  std::string chat_template;  // A file, for a tokenizer in this process.
  Endpoint endpoint;
  // With an address, the name of one of that server's tokenizers, or empty for its default. Without
  // an address, the folder, file or Hub name to load.
  std::string tokenizer;
};

// Loads the tokenizer of a target that has no address. Any download's progress and the tokenizer's
// warnings go to standard error.
absl::StatusOr<NamedTokenizer> LoadHere(const Target& target);

// Runs `command` with a client of the target.
absl::Status RunAgainst(const Target& target,
                        absl::FunctionRef<absl::Status(const commands::Client&)> command);

}  // namespace tokenfeed::server
