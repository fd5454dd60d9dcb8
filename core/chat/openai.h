#pragma once

#include "core/chat/chat_format.h"
#include "core/chat/conversation.h"

namespace tokenfeed::chat {

// Rewrites the shown messages and the tools of an OpenAI request, as vLLM does for this template.
// Where that loses something, it adds a warning. Throws jinja::Failure for a bad message.
void AdaptOpenAi(const ChatTemplate& chosen, bool refuse_media, jinja::Runtime& runtime,
                 jinja::JsonReader& reader, Conversation& conversation);

}  // namespace tokenfeed::chat
