// Finding what the assistant wrote, in a template that has no {% generation %} marks.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/chat/jinja/template.h"
#include "core/chat/markers.h"
#include "core/chat/prompter.h"
#include "core/chat/stretches.h"
#include "core/text/span.h"

namespace tokenfeed::chat {

// A conversation as it was rendered.
struct Transcript {
  std::span<const jinja::Value> shown;
  jinja::Rendering rendering;
  Markers markers;
  std::vector<Stretch> stretches;
  bool ends_in_prompt = false;
};

// Bytes that the model itself would write for the message `owner`.
struct Turn {
  uint32_t owner = 0;
  Span bytes;
};

// The turns of the assistant's messages, in order. Tools' results may cut one into several.
//
// A turn starts after the part of its text that matches the generation prompt, such as
// "<|im_start|>assistant\n". It ends at an end-of-sequence token after the message's data, or else
// where the message's stretch does, less trailing white space. If the template has not closed the
// turn by then, the marker that follows is included as its stop token.
std::vector<Turn> FindTurns(const Transcript& transcript, const Prompter& prompter,
                            const MarkerFinder& finder);

}  // namespace tokenfeed::chat
