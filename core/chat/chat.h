// A conversation, and how to render it. chat.proto says what each option means.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tokenfeed {

// Views of JSON, which the caller keeps alive.
struct Chat {
  std::string_view messages;
  std::string_view tools;      // May be empty.
  std::string_view variables;  // May be empty.

  // The rest are set only for a chat that is a record of a data file.
  std::string_view prompt;  // Messages that come first, and are excluded from loss. May be empty.
  bool may_be_sharegpt = false;
  std::string_view system;  // Text that opens a ShareGPT chat which has no system message.

  size_t size() const {
    return messages.size() + tools.size() + variables.size() + prompt.size() + system.size();
  }
};

enum class ChatEnding { kAsLastMessage, kGenerationPrompt, kContinueFinalMessage };
enum class ChatLoss { kAssistant, kLastExchange, kAll };
enum class ChatDialect { kTransformers, kOpenAi };

struct ChatOptions {
  // At most one of these is set.
  std::optional<std::string> template_name;
  std::optional<std::string> template_source;

  ChatEnding ending = ChatEnding::kAsLastMessage;
  ChatLoss loss = ChatLoss::kAssistant;
  ChatDialect dialect = ChatDialect::kTransformers;
  std::vector<std::string> untrusted_roles;
  uint32_t max_tokens = 0;
  std::optional<int64_t> now;
  std::string variables;
  // With kOpenAi: an image, audio or video is an error, rather than the template's placeholder.
  bool refuse_media = false;
};

}  // namespace tokenfeed
