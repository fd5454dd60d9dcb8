#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "absl/status/statusor.h"

#include "core/formats/tokenizer_files.h"

namespace tokenfeed {

// What a tokenizer's files say about rendering chats.
struct ChatSettings {
  // The Jinja source of each template, by name. The unnamed one is "default". Lines end in LF.
  std::map<std::string, std::string> templates;
  // Why each of the other templates' files cannot be read, which should fail only chats.
  std::map<std::string, absl::Status> unreadable;
  // The variables that transformers gives a template: the text of each named special token that is
  // set, under a key such as "bos_token" or, for a model's own, "boi_token".
  std::map<std::string, std::string> special_tokens;
};

// Reads the settings that lie beside the main file. If there is a chat_template.jinja or any
// additional_chat_templates/NAME.jinja, those are the templates. Otherwise they are the string or
// the list under "chat_template" in tokenizer_config.json. A model may have none. Nothing that is
// read here enters the fingerprint of `files`. An error names the file and the cause.
absl::StatusOr<ChatSettings> ReadChatSettings(const TokenizerFiles& files);

// The same for the file or folder that LoadTokenizer was given.
absl::StatusOr<ChatSettings> ReadChatSettings(const std::filesystem::path& path);

}  // namespace tokenfeed
