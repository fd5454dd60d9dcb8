#include "core/chat/chat_format.h"

#include <utility>

#include "core/base/sha256.h"
#include "core/base/status.h"

namespace tokenfeed {

absl::StatusOr<ChatTemplate> ChatTemplate::Compile(std::string_view source) {
  TF_ASSIGN_OR_RETURN(const jinja::Template compiled, jinja::Template::Compile(source));
  const auto has = [&](std::string_view text) {
    return source.find(text) != std::string_view::npos;
  };
  return ChatTemplate{.jinja = compiled,
                      .takes_content_parts = compiled.loops_over_content(),
                      .knows_developer = has("'developer'") || has("\"developer\""),
                      .mentions_content = has("content")};
}

absl::StatusOr<std::shared_ptr<const ChatFormat>> ChatFormat::Create(const Tokenizer& tokenizer,
                                                                     const ChatSettings& settings) {
  TF_ASSIGN_OR_RETURN(chat::MarkerFinder markers, chat::MarkerFinder::Create(tokenizer));
  ChatFormat format(std::move(markers));
  format.special_tokens_ = settings.special_tokens;
  for (const auto& [name, source] : settings.templates) {
    format.templates_.emplace(name, Entry{Sha256Of(source), ChatTemplate::Compile(source)});
  }
  for (const auto& [name, error] : settings.unreadable) {
    format.templates_.emplace(name, Entry{"", error});
  }
  return std::make_shared<const ChatFormat>(std::move(format));
}

std::string ChatFormat::ListNames() const {
  std::string names;
  for (const auto& entry : templates_) names += (names.empty() ? "" : ", ") + Quoted(entry.first);
  return names.empty() ? "none" : names;
}

absl::StatusOr<const ChatTemplate*> ChatFormat::Find(const std::string& name) const {
  const auto found = templates_.find(name);
  if (found == templates_.end()) {
    return InvalidArgument("no chat template is named %s; the tokenizer has %s", Quoted(name),
                           ListNames());
  }
  const absl::StatusOr<ChatTemplate>& compiled = found->second.compiled;
  if (compiled.ok()) return &*compiled;
  return Error(absl::StatusCode::kFailedPrecondition, "the chat template %s does not compile: %s",
               Quoted(name), compiled.status().message());
}

absl::StatusOr<const ChatTemplate*> ChatFormat::Choose(bool has_tools) const {
  if (has_tools && templates_.contains("tool_use")) return Find("tool_use");
  if (templates_.contains("default")) return Find("default");
  if (templates_.empty()) {
    return absl::FailedPreconditionError("the tokenizer has no chat template");
  }
  return Error(absl::StatusCode::kFailedPrecondition,
               "the tokenizer has no default chat template, so template_name must be one of %s",
               ListNames());
}

}  // namespace tokenfeed
