// The formats that are read through Apache Arrow. Each has the same columns in all its records, so
// a required key that it lacks is an error of the file.

#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"

#include "core/records/content.h"
#include "core/records/piece_reader.h"

namespace tokenfeed {

// Reads only the columns that the keys need, in the row groups that start in `range`.
absl::StatusOr<std::unique_ptr<PieceReader>> OpenParquet(InputFile& file, uint64_t file_bytes,
                                                         ByteRange range,
                                                         std::span<const Key> keys);

// Arrow's file format, or its stream format.
absl::StatusOr<std::unique_ptr<PieceReader>> OpenArrow(InputFile& file, uint64_t file_bytes,
                                                       std::span<const Key> keys);

// CSV or TSV with a header. A CSV file's delimiter is the comma, semicolon or tab with which the
// header has the most of `keys`; in a tie, the one that gives the most columns.
absl::StatusOr<std::unique_ptr<PieceReader>> OpenDelimited(std::unique_ptr<Content> content,
                                                           Syntax syntax,
                                                           std::span<const Key> keys);

}  // namespace tokenfeed
