#pragma once

#include "core/chat/jinja/syntax.h"

namespace tokenfeed::jinja {

// Whether the template seems to loop over a message's content. It goes by names, regardless of
// scopes, so as to come to the same answer as vLLM.
bool LoopsOverContent(const Program& program);

}  // namespace tokenfeed::jinja
