#pragma once

namespace tokenfeed {

// A template for the fixture byte_bpe, whose only marker is <|endoftext|>.
inline constexpr const char* kChatTemplate =
    "{% if tools %}{{ tools|tojson }}\n{% endif %}"
    "{% for message in messages %}{{ message.role }}:\n{{ message.content }}<|endoftext|>\n{% "
    "endfor %}"
    "{% if add_generation_prompt %}assistant:\n{% endif %}";

}  // namespace tokenfeed
