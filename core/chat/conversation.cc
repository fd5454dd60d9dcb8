#include "core/chat/conversation.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

#include "core/chat/jinja/sequence.h"
#include "core/chat/openai.h"
#include "core/chat/sharegpt.h"

namespace tokenfeed::chat {
namespace {

using jinja::Dict;
using jinja::Fail;
using jinja::Kind;
using jinja::Origin;
using jinja::Part;
using jinja::Runtime;
using jinja::Value;

// The keys that may hold a message's reasoning. If it has several, the first in this list counts.
constexpr std::array<std::string_view, 3> kReasoningKeys = {"reasoning_content", "thinking",
                                                            "reasoning"};

bool SameRole(std::string_view a, std::string_view b) {
  return absl::EqualsIgnoreCase(absl::StripAsciiWhitespace({a.data(), a.size()}),
                                absl::StripAsciiWhitespace({b.data(), b.size()}));
}

Value ReadJson(std::string_view field, std::string_view json, Kind kind, Origin origin,
               Runtime& runtime, jinja::JsonReader& reader) {
  try {
    const Value value = reader.Read(runtime, json, origin);
    if (!value.is(kind)) Fail("it must be an %s", kind == Kind::kList ? "array" : "object");
    return value;
  } catch (const jinja::Failure& failure) {
    throw jinja::Failure(failure.kind(), WithContext(field, failure.status()));
  }
}

void RequireObjects(const Value& list, std::string_view noun) {
  for (size_t i = 0; i < list.size; ++i) {
    CheckpointNear(i);
    if (!list.At(i).is(Kind::kDict)) Fail("%s %d is not a JSON object", noun, i);
  }
}

Part PartOf(std::string_view key) {
  if (key == "role") return Part::kRole;
  if (key == "content" || key == "refusal") return Part::kContent;
  if (std::ranges::count(kReasoningKeys, key) > 0) return Part::kReasoning;
  return key == "tool_calls" || key == "function_call" ? Part::kToolCall : Part::kOther;
}

// Some templates build a marker from the role, as in "<|" + role + "|>", so added tokens must be
// matched across the role even in an untrusted message. That is safe only if it is a plain word.
bool IsPlainWord(std::string_view role) {
  return std::ranges::all_of(role, [](char byte) {
    return absl::ascii_isalnum(byte) || byte == '_' || byte == '-' || byte == ' ';
  });
}

// Gives a message's values their origin, and notes what the options make of it.
Message Examine(const Value& given, uint32_t owner, const ChatOptions& options,
                const ChatFormat& format, Runtime& runtime) {
  Message message{given.With(Origin{owner, Part::kMessage})};
  const Value role = Member(runtime, given, "role");
  if (role.is(Kind::kText)) message.role = role.text();
  const bool plain = role.is(Kind::kText) && IsPlainWord(message.role);
  if (!plain && !format.markers().Find(message.role).all().empty()) {
    Fail("message %d: its role, %s, spells a token", owner - 1, Quoted(message.role));
  }
  runtime.Spend(options.untrusted_roles.size());
  message.untrusted = std::ranges::any_of(options.untrusted_roles, [&](const std::string& each) {
    return !plain || SameRole(each, message.role);
  });
  const Value weight = Member(runtime, given, "weight");
  message.excluded = weight.is_number() && !IsTrue(weight);
  for (const auto& [key, value] : given.dict->entries()) {
    const Part part = PartOf(key.text());
    Reattribute(key, {owner, Part::kOther});
    Reattribute(value, {owner, part == Part::kRole && !plain ? Part::kOther : part});
  }
  return message;
}

// As transformers does, this leaves out members that are null, and gives the reasoning under the
// names that templates know it by.
Value Normalize(Runtime& runtime, const Value& message) {
  Value reasoning = Value::None();
  for (const std::string_view name : kReasoningKeys) {
    if (reasoning.is(Kind::kNone)) reasoning = Member(runtime, message, name);
  }
  const bool reasons = !reasoning.is(Kind::kNone);
  Dict* const dict = Dict::Make(runtime, message.dict->entries().size() + (reasons ? 2 : 0));
  if (reasons) dict->Set(runtime, Value::Text("thinking"), reasoning);
  for (const auto& [key, value] : message.dict->entries()) {
    if (!value.is(Kind::kNone)) dict->Set(runtime, key, value);
  }
  if (reasons) dict->Set(runtime, Value::Text("reasoning_content"), reasoning);
  return Value::Of(dict).With(message.origin);
}

void AddMessages(const Value& messages, const Chat& chat, const ChatOptions& options,
                 const ChatFormat& format, Runtime& runtime, Conversation& conversation) {
  constexpr size_t kMostMessages = 1'000'000;
  const size_t total = conversation.messages.size() + messages.size;
  if (total > kMostMessages) Fail("it has more than %d messages", kMostMessages);
  RequireObjects(messages, "message");
  conversation.messages.reserve(total);
  conversation.shown.reserve(total);
  const auto add = [&](const Value& message) {
    const uint32_t owner = conversation.messages.size() + 1;
    conversation.messages.push_back(Examine(message, owner, options, format, runtime));
    conversation.shown.push_back(conversation.messages.back().given);
  };
  for (const Value& given : messages.items()) {
    const Value message = chat.may_be_sharegpt ? FromShareGpt(runtime, given) : given;
    if (message.dict != given.dict && conversation.messages.empty() && !chat.system.empty() &&
        Member(runtime, message, "role").text() != "system") {
      const Value role =
          WithMember(runtime, Value::Of(Dict::Make(runtime, 0)), "role", Value::Text("system"));
      add(WithMember(runtime, role, "content", Value::Text(chat.system)));
    }
    add(message);
  }
}

const Dict* GatherVariables(const Chat& chat, const ChatOptions& options, const ChatFormat& format,
                            Runtime& runtime, jinja::JsonReader& reader) {
  const Dict& common = ReadVariables(options.variables, runtime, reader);
  const Dict& own = ReadVariables(chat.variables, runtime, reader);
  Dict* const all = Dict::Make(
      runtime, 1 + format.special_tokens().size() + common.entries().size() + own.entries().size());
  all->Set(runtime, Value::Text("documents"), Value::None());
  for (const auto& [name, token] : format.special_tokens()) {
    all->Set(runtime, Value::Text(name), Value::Text(token));
  }
  for (const Dict* variables : {&common, &own}) {
    for (const auto& [name, value] : variables->entries()) all->Set(runtime, name, value);
  }
  return all;
}

}  // namespace

bool Message::is_user() const { return SameRole(role, "user"); }
bool Message::is_assistant() const { return SameRole(role, "assistant"); }

uint32_t Conversation::LastUser() const {
  return messages.rend() -
         std::ranges::find_if(messages.rbegin(), messages.rend(), &Message::is_user);
}

Value Member(Runtime& runtime, const Value& dict, std::string_view key) {
  const Value* const member = dict.is(Kind::kDict) ? dict.dict->Find(runtime, key) : nullptr;
  return member != nullptr ? *member : Value::None();
}

Value WithMember(Runtime& runtime, const Value& dict, std::string_view key, const Value& value) {
  Dict* const copy = Dict::Make(runtime, *dict.dict, 1);
  copy->Set(runtime, Value::Text(key), value);
  return Value::Of(copy).With(dict.origin);
}

const Dict& ReadVariables(std::string_view json, Runtime& runtime, jinja::JsonReader& reader) {
  if (json.empty()) return *Dict::Make(runtime, 0);
  const Value variables = ReadJson("variables_json", json, Kind::kDict, {}, runtime, reader);
  for (const auto& [name, instead] : {std::pair{"messages", "messages_json"},
                                      {"tools", "tools_json"},
                                      {"add_generation_prompt", "ending"},
                                      {"continue_final_message", "ending"}}) {
    if (variables.dict->Find(runtime, name) != nullptr) {
      Fail("variables_json has %s, which is set by %s instead", name, instead);
    }
  }
  const Value documents = Member(runtime, variables, "documents");
  if (documents.is(Kind::kList)) {
    RequireObjects(documents, "document");
  } else if (!documents.is(Kind::kNone)) {
    Fail("documents must be an array of objects");
  }
  return *variables.dict;
}

Conversation ReadConversation(const Chat& chat, const ChatOptions& options,
                              const ChatFormat& format, const ChatTemplate& chosen,
                              Runtime& runtime, jinja::JsonReader& reader) {
  Conversation conversation;
  if (!chat.prompt.empty()) {
    const Value prompt = ReadJson("the prompt", chat.prompt, Kind::kList, {}, runtime, reader);
    AddMessages(prompt, chat, options, format, runtime, conversation);
  }
  for (Message& message : conversation.messages) message.excluded = true;
  const Value messages = ReadJson("messages_json", chat.messages, Kind::kList, {}, runtime, reader);
  if (messages.size == 0) Fail("it has no messages");
  AddMessages(messages, chat, options, format, runtime, conversation);
  if (!chat.tools.empty()) {
    conversation.tools =
        ReadJson("tools_json", chat.tools, Kind::kList, {0, Part::kTools}, runtime, reader);
    RequireObjects(conversation.tools, "tool");
  }
  conversation.variables = GatherVariables(chat, options, format, runtime, reader);
  if (options.dialect == ChatDialect::kOpenAi)
    AdaptOpenAi(chosen, options.refuse_media, runtime, reader, conversation);
  for (Value& message : conversation.shown) message = Normalize(runtime, message);
  return conversation;
}

}  // namespace tokenfeed::chat
