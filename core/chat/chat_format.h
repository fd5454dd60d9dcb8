#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

#include "core/chat/jinja/template.h"
#include "core/chat/markers.h"
#include "core/formats/chat_settings.h"
#include "core/tokenizer/tokenizer.h"

namespace tokenfeed {

// A compiled chat template, with the facts about it that decide how messages are adapted for it.
struct ChatTemplate {
  // An error names the line.
  static absl::StatusOr<ChatTemplate> Compile(std::string_view source);

  jinja::Template jinja;
  bool takes_content_parts = false;
  bool knows_developer = false;
  bool mentions_content = false;
};

// How one tokenizer's model expects its chats. Immutable and thread-safe.
class ChatFormat {
 public:
  struct Entry {
    std::string digest;  // The SHA-256 of its source.
    absl::StatusOr<ChatTemplate> compiled;
  };

  // A template that does not compile is kept, with its error.
  static absl::StatusOr<std::shared_ptr<const ChatFormat>> Create(const Tokenizer& tokenizer,
                                                                  const ChatSettings& settings);

  const std::map<std::string, Entry>& templates() const { return templates_; }
  const std::map<std::string, std::string>& special_tokens() const { return special_tokens_; }
  const chat::MarkerFinder& markers() const { return markers_; }

  // INVALID_ARGUMENT if there is none of that name, and FAILED_PRECONDITION if it does not compile.
  absl::StatusOr<const ChatTemplate*> Find(const std::string& name) const;
  // The template for a chat that names none: "tool_use" if the chat has tools and that exists, or
  // else "default". Every error is FAILED_PRECONDITION.
  absl::StatusOr<const ChatTemplate*> Choose(bool has_tools) const;

 private:
  explicit ChatFormat(chat::MarkerFinder markers) : markers_(std::move(markers)) {}

  std::string ListNames() const;

  std::map<std::string, Entry> templates_;
  std::map<std::string, std::string> special_tokens_;
  chat::MarkerFinder markers_;
};

}  // namespace tokenfeed
