#pragma once

#include <vector>

#include "core/chat/chat.h"
#include "core/chat/turns.h"

namespace tokenfeed::chat {

// The spans of the rendered text that get labels, in order, each with the message that it belongs
// to. With `by_marks`, the template's {% generation %} blocks tell what the assistant wrote.
std::vector<Turn> FindTrained(const Transcript& transcript, const Prompter& prompter,
                              const MarkerFinder& finder, ChatLoss loss, bool by_marks);

}  // namespace tokenfeed::chat
