// The files that a command names, in any format.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

#include "core/records/file_format.h"
#include "core/records/records.h"
#include "core/storage/storage.h"

namespace tokenfeed::commands {

// With neither arguments nor files, standard input is read.
struct InputFlags {
  std::vector<std::string> arguments;  // Each is a record.
  std::vector<std::string> files;      // Paths, globs or URLs. "-" is standard input.
  // If unset, each file's name decides, and standard input is text. With a `key`, what would be
  // text is read as JSON Lines.
  std::optional<Syntax> syntax;
  std::optional<std::string> key;
  // If set, a text file is one record rather than one for each line, and a file whose name gives no
  // format is read as such a text file.
  bool whole_texts = false;
};

inline constexpr std::string_view kStandardInput = "<stdin>";

// Where some consecutive records lie.
struct BlockPlace {
  std::string_view file;
  int64_t lines_before = 0;

  // Progress over all the files, in bytes as stored, before any decompression. The total is 0 if
  // one of them is a pipe.
  uint64_t bytes_read = 0;
  uint64_t bytes_total = 0;
};

// Returns the storage that holds `paths`: this machine, or the bucket of the first URL.
// INVALID_ARGUMENT if they mix local paths and URLs.
absl::StatusOr<std::shared_ptr<const Storage>> StorageOf(std::span<const std::string> paths);

using TakeBlock = absl::FunctionRef<absl::Status(const BlockPlace&, const Records&)>;

// Reads `paths` in order, in the formats that `flags` give, and stops at the first error.
absl::Status ReadBlocks(std::span<const std::string> paths, const InputFlags& flags,
                        std::span<const Key> keys, TakeBlock take);

}  // namespace tokenfeed::commands
