// From --tokenizer and --chat-template flags to tokenizers.

#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "server/runtime/served_tokenizer.h"

namespace tokenfeed::server {

struct TokenizerSource {
  std::string name;
  std::string source;
  // Files that replace the source's own templates, or add to them, by name.
  std::map<std::string, std::string> chat_templates;

  friend bool operator==(const TokenizerSource&, const TokenizerSource&) = default;
};

// Each flag is NAME=SOURCE, or just a SOURCE, which is then also the name. A flag that is an
// existing path is never split, even if it contains "=". Names must differ.
absl::StatusOr<std::vector<TokenizerSource>> ParseSources(std::span<const std::string> flags);

// Adds the files of --chat-template flags to `sources`. Each flag has one of these forms:
//
// - TOKENIZER=FILE sets the default template of the tokenizer with that name.
// - NAME=FILE, with any other name, adds a template of that name to every tokenizer.
// - FILE sets the default template of every tokenizer that the first form does not name.
absl::Status AssignChatTemplates(std::span<const std::string> flags,
                                 std::span<TokenizerSource> sources);

// Loads a tokenizer and its chat templates. `path` is the local file or folder that `source.source`
// resolves to.
absl::StatusOr<NamedTokenizer> LoadResolved(const TokenizerSource& source,
                                            const std::filesystem::path& path);

}  // namespace tokenfeed::server
