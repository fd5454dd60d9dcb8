#include "core/chat/sharegpt.h"

#include <array>
#include <string_view>
#include <utility>

#include "absl/strings/match.h"

#include "core/chat/conversation.h"

namespace tokenfeed::chat {
namespace {

using jinja::Kind;
using jinja::Value;

constexpr auto kRoles = std::to_array<std::pair<const char*, std::string_view>>({
    {"human", "user"},
    {"user", "user"},
    {"gpt", "assistant"},
    {"chatgpt", "assistant"},
    {"model", "assistant"},
    {"assistant", "assistant"},
    {"system", "system"},
    {"observation", "tool"},
    {"tool", "tool"},
});

}  // namespace

std::optional<std::string_view> RoleOfSpeaker(std::string_view speaker) {
  for (const auto& [name, role] : kRoles) {
    if (absl::EqualsIgnoreCase(name, {speaker.data(), speaker.size()})) return role;
  }
  return std::nullopt;
}

Value FromShareGpt(jinja::Runtime& runtime, const Value& message) {
  const Value speaker = Member(runtime, message, "from");
  if (!speaker.is(Kind::kText) || !Member(runtime, message, "role").is(Kind::kNone)) return message;
  const std::optional<std::string_view> role = RoleOfSpeaker(speaker.text());
  if (!role)
    jinja::Fail(
        "a message is from %s, which is none of human, gpt, system and tool; give it a role "
        "instead",
        Quoted(speaker.text()));
  jinja::Dict* const dict = jinja::Dict::Make(runtime, message.dict->entries().size());
  for (const auto& [key, value] : message.dict->entries()) {
    if (key.text() == "from") {
      dict->Set(runtime, Value::Text("role"), Value::Text(*role));
    } else if (!value.is(Kind::kNone)) {
      dict->Set(runtime, key.text() == "value" ? Value::Text("content") : key, value);
    }
  }
  return Value::Of(dict);
}

}  // namespace tokenfeed::chat
