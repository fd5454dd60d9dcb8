#pragma once

#include <optional>
#include <string_view>

#include "core/chat/jinja/runtime.h"
#include "core/chat/jinja/value.h"

namespace tokenfeed::chat {

// The role of a ShareGPT speaker, unless it would be a guess.
std::optional<std::string_view> RoleOfSpeaker(std::string_view speaker);

// A message with "from" and "value" as one with "role" and "content". One that has a role, or no
// "from", stays as it is. Throws jinja::Failure for a speaker who has no role.
jinja::Value FromShareGpt(jinja::Runtime& runtime, const jinja::Value& message);

}  // namespace tokenfeed::chat
