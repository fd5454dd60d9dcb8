// Reads a chat's JSON into template values. Each value's Origin tells which message it came from.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/chat/chat.h"
#include "core/chat/chat_format.h"
#include "core/chat/jinja/dict.h"
#include "core/chat/jinja/json_reader.h"
#include "core/chat/jinja/runtime.h"
#include "core/chat/jinja/value.h"

namespace tokenfeed::chat {

// One of the caller's messages.
struct Message {
  jinja::Value given;     // A dict.
  std::string_view role;  // Empty if it has none.
  bool untrusted = false;
  bool excluded = false;  // Excluded from loss: its weight is 0, or it is in Chat::prompt.

  bool is_user() const;
  bool is_assistant() const;
};

struct Conversation {
  std::vector<Message> messages;
  // The dicts that the template gets. A dialect may have merged some messages.
  std::vector<jinja::Value> shown;
  jinja::Value tools = jinja::Value::None();
  // The special tokens and the caller's variables.
  const jinja::Dict* variables = nullptr;
  std::vector<std::string> warnings;

  // The message for an Origin::owner, which counts from 1 and must not be 0.
  const Message& Of(uint32_t owner) const { return messages[owner - 1]; }
  // The position of the last user message, counted from 1 as owners are, or 0 if there is none.
  uint32_t LastUser() const;
};

// Its values live in `runtime`, and `format` must outlive them. Throws jinja::Failure for a bad
// chat.
Conversation ReadConversation(const Chat& chat, const ChatOptions& options,
                              const ChatFormat& format, const ChatTemplate& chosen,
                              jinja::Runtime& runtime, jinja::JsonReader& reader);

// Reads an object of variables, or an empty text. Throws jinja::Failure if it is neither.
const jinja::Dict& ReadVariables(std::string_view json, jinja::Runtime& runtime,
                                 jinja::JsonReader& reader);

// A dict's member, or None if the dict lacks it or is no dict.
jinja::Value Member(jinja::Runtime& runtime, const jinja::Value& dict, std::string_view key);

// A copy of a dict, with that member set.
jinja::Value WithMember(jinja::Runtime& runtime, const jinja::Value& dict, std::string_view key,
                        const jinja::Value& value);

}  // namespace tokenfeed::chat
