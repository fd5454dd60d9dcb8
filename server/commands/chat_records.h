#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

#include "core/chat/chat.h"

namespace tokenfeed::commands {

// Takes a place such as "talks.jsonl:7", and the chat there or what is wrong with it.
using TakeChatRecord =
    absl::FunctionRef<absl::Status(std::string_view, const absl::StatusOr<Chat>&)>;

// Reads files, or standard input if there are none, and stops at the first error from `take`.
//
// A record is an array of messages, or an object that has one under `key` and may have "tools"
// and "chat_template_kwargs". Each may be a string that holds the JSON. A file has a record on each
// line, or is one record, or one array of records, or a table. ShareGPT's messages are understood.
absl::Status ReadChats(const std::vector<std::string>& files, const std::string& key,
                       TakeChatRecord take);

}  // namespace tokenfeed::commands
