// Rendering chats in tests, for a tokenizer with the markers <end>, <user>, <bot>, <think>, <call>
// and <result>. <end> ends a sequence.

#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

#include "core/chat/renderer.h"

namespace tokenfeed {

inline constexpr std::string_view kUsualTemplate =
    "{% for m in messages %}{{ '<bot>' if m.role == 'assistant' else '<user>' }}{{ m.content "
    "}}<end> "
    "{% endfor %}{{ '<bot>' if add_generation_prompt }}";

// JSON messages from letters such as "sua" for their roles. Their contents are "s0", "u1" and so
// on.
std::string Talk(std::string_view roles);

// Each byte counts as a token.
absl::StatusOr<RenderedChat> Render(std::string_view source, const Chat& chat,
                                    ChatOptions options = {});

// The text, with these spans in square brackets.
std::string Bracketed(const std::string& text, std::span<const Span> spans);

}  // namespace tokenfeed
