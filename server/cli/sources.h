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

// Each flag is NAME=SOURCE, or a SOURCE that is its own name, as is any path that exists. Names
// must differ.
absl::StatusOr<std::vector<TokenizerSource>> ParseSources(std::span<const std::string> flags);

// Each flag is FILE or NAME=FILE. A NAME that is a tokenizer's sets its default template. Any other
// names a further template of every tokenizer, and a bare FILE is the default of every tokenizer
// that is given none of its own.
absl::Status AssignChatTemplates(std::span<const std::string> flags,
                                 std::span<TokenizerSource> sources);

// `path` is what ResolveSource made of the source.
absl::StatusOr<NamedTokenizer> LoadResolved(const TokenizerSource& source,
                                            const std::filesystem::path& path);

}  // namespace tokenfeed::server
