// From --tokenizer flags to tokenizers.

#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "server/runtime/catalog.h"

namespace tokenfeed::server {

struct TokenizerSource {
  std::string name;
  std::string source;

  friend bool operator==(const TokenizerSource&, const TokenizerSource&) = default;
};

// Each flag is NAME=SOURCE, or a SOURCE that is its own name, as is any path that exists. Names
// must differ.
absl::StatusOr<std::vector<TokenizerSource>> ParseSources(std::span<const std::string> flags);

// Downloads what it must, and logs its progress and each tokenizer's warnings.
absl::StatusOr<std::vector<NamedTokenizer>> LoadSources(std::span<const TokenizerSource> sources);

}  // namespace tokenfeed::server
