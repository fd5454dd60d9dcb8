// From a command's arguments, files or standard input to batches of texts.

#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

#include "core/base/string_list.h"
#include "server/commands/input_files.h"

namespace tokenfeed::commands {

// Consecutive records of one file, or the arguments, which have no file.
struct Texts : BlockPlace {
  StringList texts;                 // Valid UTF-8.
  std::vector<RecordPlace> places;  // For an argument, `line` is its number, from 1.

  // "data.jsonl:7", "data.parquet, record 6" or "argument 2".
  std::string PlaceOf(size_t index) const;
};

// Calls `take` with one batch after another, and stops at the first error. If that is a Client's
// error about one input, the record's place is added to its message.
absl::Status ReadRecords(const InputFlags& flags,
                         absl::FunctionRef<absl::Status(const Texts&)> take);

}  // namespace tokenfeed::commands
