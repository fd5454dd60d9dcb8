// The commands that are clients of the service. Each writes its result to standard output.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

#include "core/chat/chat.h"
#include "core/packing/options.h"
#include "server/commands/client.h"
#include "server/commands/records.h"

namespace tokenfeed::commands {

enum class OutputFormat { kTable, kText, kJsonLines };

struct EncodeFlags {
  InputFlags input;
  bool add_special_tokens = true;
  std::optional<OutputFormat> output;  // Default: a table in a terminal, else JSON Lines.
};

struct CountFlags {
  InputFlags input;
  bool add_special_tokens = true;
  bool each = false;
};

struct DecodeFlags {
  InputFlags input;  // The arguments are together one sequence.
  bool skip_special_tokens = false;
  OutputFormat output = OutputFormat::kText;
};

struct PackFlags {
  InputFlags input;
  bool add_special_tokens = true;
  uint32_t max_length = 0;  // Positive.
  OverlongPolicy overlong = OverlongPolicy::kSplit;
  bool append_eos = false;
};

struct ChunkFlags {
  InputFlags input{.whole_texts = true};
  ChunkingOptions chunking;
};

struct ChatFlags {
  std::vector<std::string> files;  // With none, standard input is read.
  std::string key = "messages";
  ChatOptions options;
};

absl::Status Encode(const EncodeFlags& flags, const Client& client);
absl::Status Count(const CountFlags& flags, const Client& client);
absl::Status Decode(const DecodeFlags& flags, const Client& client);
absl::Status Pack(const PackFlags& flags, const Client& client);
absl::Status ShowChunks(const ChunkFlags& flags, const Client& client);
// A bad conversation is reported, and fails the command once the others have been shown.
absl::Status ShowChats(const ChatFlags& flags, const Client& client);

}  // namespace tokenfeed::commands
