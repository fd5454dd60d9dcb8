#pragma once

#include <vector>

#include "core/chat/chat.h"
#include "core/chat/turns.h"

namespace tokenfeed::chat {

// What is trained on, in order, each part with the message that it is trained for. With
// `by_marks`, the template's {% generation %} marks tell what the assistant wrote.
std::vector<Turn> FindTrained(const Transcript& transcript, const Prompter& prompter,
                              const MarkerFinder& finder, ChatLoss loss, bool by_marks);

}  // namespace tokenfeed::chat
