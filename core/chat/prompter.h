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

  // To learn what the template writes around messages. These show it one tool at most, and return
  // nothing if it refuses.
  std::optional<jinja::Rendering> Probe(std::span<const jinja::Value> messages,
                                        ChatEnding ending) const;
  // With a message of one letter for each role. Their owners count from 1.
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
