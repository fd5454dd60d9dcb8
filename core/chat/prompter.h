#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "core/chat/chat.h"
#include "core/chat/chat_format.h"
#include "core/chat/conversation.h"
#include "core/chat/jinja/template.h"

namespace tokenfeed::chat {

// Runs a template with one conversation's tools and variables, on any of its messages.
class Prompter {
 public:
  // The arguments must outlive it.
  Prompter(const ChatTemplate& chosen, const Conversation& conversation, jinja::Runtime& runtime)
      : chosen_(chosen), conversation_(conversation), runtime_(runtime) {}

  const Conversation& conversation() const { return conversation_; }
  jinja::Runtime& runtime() const { return runtime_; }

  // As transformers' apply_chat_template. Throws jinja::Failure.
  jinja::Rendering Render(std::span<const jinja::Value> messages, ChatEnding ending) const;

  // Renders messages only to learn what the template writes around them. The template is shown at
  // most one tool. Returns nothing if it fails, but throws jinja::Failure if it exceeds a limit.
  std::optional<jinja::Rendering> Probe(std::span<const jinja::Value> messages,
                                        ChatEnding ending) const;
  // The same, with a made-up message "x" for each of `roles`. Their owners count from 1.
  std::optional<jinja::Rendering> Probe(std::initializer_list<std::string_view> roles,
                                        ChatEnding ending) const;

 private:
  jinja::Rendering Run(std::span<const jinja::Value> messages, const jinja::Value& tools,
                       bool add_generation_prompt) const;
  jinja::Rendering Continue(std::span<const jinja::Value> messages) const;

  const ChatTemplate& chosen_;
  const Conversation& conversation_;
  jinja::Runtime& runtime_;
};

}  // namespace tokenfeed::chat
