// Reading a file of any format, a piece at a time.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"

#include "core/base/buffer.h"
#include "core/records/file_format.h"
#include "core/records/records.h"
#include "core/storage/storage.h"

namespace tokenfeed {

// The part of a file that is read by itself: the lines, or the row groups, that start in this range
// of its bytes. Pieces are cut without opening the file, so one may hold no record.
struct ByteRange {
  uint64_t start = 0;
  uint64_t end = UINT64_MAX;  // UINT64_MAX for a file's last piece.
};

// How many pieces of about `piece_bytes` a file has. Only plain lines and Parquet have several.
uint64_t CountPieces(FileFormat format, uint64_t file_bytes, uint64_t piece_bytes);

inline ByteRange RangeOfPiece(uint64_t index, uint64_t count, uint64_t piece_bytes) {
  return {index * piece_bytes, index + 1 == count ? UINT64_MAX : (index + 1) * piece_bytes};
}

// Some consecutive records. Lines are left for ParseBlock, which may then run on another thread.
struct RecordBlock {
  // Fingerprints are built from a digest of each `raw`, so this size must never change.
  static constexpr size_t kBlockBytes = size_t{256} << 10;

  // These are set only for a file of lines.
  bool has_lines = false;
  // The next kBlockBytes of the unpacked piece. Only the last may be shorter, or empty.
  Buffer<char> raw;
  // The lines that end in `raw`. One over kMaxRecordBytes may come early, and without its end.
  Buffer<char> lines;
  uint64_t lines_position = 0;
  uint32_t line_count = 0;  // Blank ones included. ParseBlock sets it.

  Records records;
  uint64_t stored_bytes = 0;  // About how many of the file's bytes it accounts for.
  bool is_last = false;
};

// Not thread-safe, and fit only to be destroyed once it has failed or thrown.
class PieceReader {
 public:
  // `file` and `keys` must outlive the reader. `file_bytes` is needed only for Parquet and Arrow.
  static absl::StatusOr<std::unique_ptr<PieceReader>> Open(InputFile& file, uint64_t file_bytes,
                                                           FileFormat format, ByteRange range,
                                                           std::span<const Key> keys);

  virtual ~PieceReader() = default;

  // Replaces `block` with the next one, and reuses its buffers. A bad record does not fail the
  // call; it gets a Records::fault. Errors do not name the file.
  absl::Status Read(RecordBlock& block);

 private:
  // `block` is empty.
  virtual absl::Status Fill(RecordBlock& block) = 0;
};

class JsonRecordParser;

// Turns any lines of the block into its records.
void ParseBlock(Syntax syntax, JsonRecordParser& parser, RecordBlock& block);

}  // namespace tokenfeed
