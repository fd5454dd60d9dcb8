// From a file to runs of whole lines. A line ends in LF, CRLF or CR.

#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/functional/function_ref.h"

#include "core/records/content.h"
#include "core/records/piece_reader.h"

namespace tokenfeed {

// Reads the lines that start in `range`. Unless `range.start` is 0, `content` must start one byte
// before it, as that byte shows whether a line starts there.
std::unique_ptr<PieceReader> OpenLines(std::unique_ptr<Content> content, ByteRange range);

// Calls `visit(number, start, line)` for each line that is not blank, less its end and any byte
// order mark. Numbers start at 1. Returns the number of lines, blank ones included.
uint32_t ForEachRecordLine(std::string_view lines,
                           absl::FunctionRef<void(uint32_t, size_t, std::string_view)> visit);

}  // namespace tokenfeed
