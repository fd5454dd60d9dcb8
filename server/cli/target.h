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
  // With an address, the name of one of that server's tokenizers, or empty. Without, a source.
  std::string tokenizer;
};

// For a target without an address. It shows any download, and the tokenizer's warnings.
absl::StatusOr<NamedTokenizer> LoadHere(const Target& target);

// Runs `command` with a client of the target.
absl::Status RunAgainst(const Target& target,
                        absl::FunctionRef<absl::Status(const commands::Client&)> command);

}  // namespace tokenfeed::server
