// Which of a model's files holds its vocabulary.

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace tokenfeed {

// Of the names in one folder, the first standard one, or else the only one that looks like a
// tokenizer's. NOT_FOUND if there is none, and INVALID_ARGUMENT if there are several or only GGUF.
absl::StatusOr<std::string> ChooseMainFile(std::vector<std::string> names);

// The main file of the tokenizer in a file or folder. That of a merges.txt is its vocab.json.
absl::StatusOr<std::filesystem::path> FindMainFile(const std::filesystem::path& path);

// Every file that may decide what the tokenizer of this main file does, or how it renders chats.
// They need not exist.
std::vector<std::filesystem::path> FilesBehind(const std::filesystem::path& main);

// The names of everything directly in a folder.
absl::StatusOr<std::vector<std::string>> NamesIn(const std::filesystem::path& folder);

// NAMEmerges.txt for NAMEvocab.json.
std::string MergesOf(std::string vocab_json);

// The error for a GGUF file, which says what to use instead.
absl::Status RefuseGguf(const std::string& name);

}  // namespace tokenfeed
