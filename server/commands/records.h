// From a command's arguments, files or standard input to batches of texts.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

#include "core/base/string_list.h"
#include "core/dataset/file_format.h"

namespace tokenfeed::commands {

// With neither arguments nor files, standard input is read.
struct InputFlags {
  std::vector<std::string> arguments;  // Each is a record.
  std::vector<std::string> files;      // Each line that is not blank is. "-" is standard input.
  // Default: JSON Lines if there is a key, else as a file's name says, or text for standard input.
  std::optional<Syntax> syntax;
  std::optional<std::string> key;
};

// Consecutive records of one file, or the arguments.
struct Records {
  StringList texts;               // Valid UTF-8.
  std::string_view file;          // Empty for arguments.
  std::vector<uint64_t> numbers;  // Each one's line, or its place among the arguments.

  // Of all the files, as they are on disk. The total is 0 if one is a pipe.
  uint64_t bytes_read = 0;
  uint64_t bytes_total = 0;

  // "data.jsonl:7" or "argument 2".
  std::string PlaceOf(size_t index) const;
};

// Calls `take` with one batch after another, and stops at the first error. One of its errors that
// starts "input N: " is given that record's place instead.
absl::Status ReadRecords(const InputFlags& flags,
                         absl::FunctionRef<absl::Status(const Records&)> take);

}  // namespace tokenfeed::commands
