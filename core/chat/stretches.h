#pragma once

#include <cstdint>
#include <vector>

#include "core/chat/jinja/origin.h"
#include "core/chat/jinja/template.h"
#include "core/chat/markers.h"
#include "core/text/span.h"

namespace tokenfeed::chat {

// Whether bytes are the caller's, as opposed to what the template writes around those. A role
// counts as the template's, being a part of a turn's header.
inline bool IsData(jinja::Origin origin) {
  return origin.part != jinja::Part::kNone && origin.part != jinja::Part::kRole;
}

// Consecutive bytes of one message, or of none.
struct Stretch {
  uint32_t owner = 0;
  Span bytes;
  Span data;  // From the first byte of data in it to the last. Empty if it has none.
  bool has_own_text = false;  // Whether the template wrote any of it.
};

// Cuts a rendering into stretches, which cover it. Many templates write the system message outside
// their loop over the messages, so the text around it has no owner. Such a message's stretch is
// extended over the template's unowned text before it, and over the marker after it.
std::vector<Stretch> FindStretches(const jinja::Rendering& rendering, const Markers& markers);

}  // namespace tokenfeed::chat
