#pragma once

#include <filesystem>
#include <memory>

#include "absl/status/statusor.h"

#include "core/tokenizer/tokenizer.h"

namespace tokenfeed {

// Reads and compiles the tokenizer in a file or folder. An error names the file and the cause.
absl::StatusOr<std::shared_ptr<const Tokenizer>> LoadTokenizer(const std::filesystem::path& path);

// The first half of LoadTokenizer. A file's format is known by its content or else its name, and a
// folder's by the files in it. The files that configure a tokenizer are looked for beside the
// vocabulary, and mean what they mean to transformers.
absl::StatusOr<TokenizerSpec> ReadTokenizerSpec(const std::filesystem::path& path);

}  // namespace tokenfeed
