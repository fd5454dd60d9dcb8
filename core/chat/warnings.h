#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/chat/chat.h"
#include "core/chat/turns.h"

namespace tokenfeed::chat {

// What a trainer should know of a chat. Each is a sentence, which starts "message N: " if it is
// about one.
std::vector<std::string> FindWarnings(const Transcript& transcript, const Prompter& prompter,
                                      std::span<const Turn> trained, const ChatOptions& options);

}  // namespace tokenfeed::chat
