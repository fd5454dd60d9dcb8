#include "server/cli/sources.h"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "core/base/file.h"
#include "core/base/status.h"
#include "core/formats/load.h"
#include "core/text/utf8.h"

namespace tokenfeed::server {
namespace {

TokenizerSource Split(const std::string& flag) {
  const size_t equals = flag.find('=');
  std::error_code ignored;
  if (equals == std::string::npos || std::filesystem::exists(flag, ignored)) return {flag, flag};
  return {flag.substr(0, equals), flag.substr(equals + 1)};
}

}  // namespace

absl::StatusOr<std::vector<TokenizerSource>> ParseSources(std::span<const std::string> flags) {
  std::vector<TokenizerSource> sources;
  for (const std::string& flag : flags) {
    TokenizerSource source = Split(flag);
    if (source.name.empty() || source.source.empty() || !utf8::IsValid(source.name)) {
      return InvalidArgument("--tokenizer takes [NAME=]SOURCE, with a name in UTF-8, not %s",
                             Quoted(flag));
    }
    if (std::ranges::count(sources, source.name, &TokenizerSource::name) > 0) {
      return InvalidArgument("two tokenizers are named %s", Quoted(source.name));
    }
    sources.push_back(std::move(source));
  }
  return sources;
}

absl::Status AssignChatTemplates(std::span<const std::string> flags,
                                 std::span<TokenizerSource> sources) {
  std::map<std::string, std::string> files;
  for (const std::string& flag : flags) {
    TokenizerSource split = Split(flag);
    if (split.source == flag) split.name.clear();
    if (split.source.empty() || flag.starts_with('=') || !utf8::IsValid(split.name)) {
      return InvalidArgument("--chat-template takes [NAME=]FILE, with a name in UTF-8, not %s",
                             Quoted(flag));
    }
    if (!files.emplace(split.name, split.source).second) {
      return InvalidArgument("--chat-template gives two files for %s",
                             split.name.empty() ? "the default" : Quoted(split.name));
    }
  }
  for (const auto& [name, file] : files) {
    const auto named = std::ranges::find(sources, name, &TokenizerSource::name);
    if (named != sources.end()) {
      named->chat_templates["default"] = file;
      continue;
    }
    for (TokenizerSource& source : sources)
      source.chat_templates.emplace(name.empty() ? "default" : name, file);
  }
  return absl::OkStatus();
}

absl::StatusOr<NamedTokenizer> LoadResolved(const TokenizerSource& source,
                                            const std::filesystem::path& path) {
  TF_ASSIGN_OR_RETURN(auto tokenizer, LoadTokenizer(path));
  TF_ASSIGN_OR_RETURN(ChatSettings chat, ReadChatSettings(path));
  for (const auto& [name, file] : source.chat_templates) {
    TF_ASSIGN_OR_RETURN(std::string text, ReadFile(file, jinja::Template::kMaxSourceBytes));
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    chat.templates[name] = std::move(text);
  }
  // A template that was given as the default is meant for chats with tools too.
  if (source.chat_templates.contains("default") && !source.chat_templates.contains("tool_use")) {
    chat.templates.erase("tool_use");
    chat.unreadable.erase("tool_use");
  }
  return NamedTokenizer::Create(source.name, std::move(tokenizer), chat);
}

}  // namespace tokenfeed::server
