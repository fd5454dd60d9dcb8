// From a file to runs of whole lines. A line ends in LF, CRLF or CR.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

#include "core/base/buffer.h"
#include "core/dataset/decompressor.h"
#include "core/dataset/descriptor.h"
#include "core/dataset/file_format.h"

namespace tokenfeed {

inline constexpr size_t kMaxLineBytes = size_t{64} << 20;

struct Chunk {
  // Digests are made of blocks, so this must never change.
  static constexpr size_t kBlockBytes = size_t{256} << 10;

  // The next kBlockBytes of the decompressed content. Only the last is shorter, and may be empty.
  Buffer<char> block;
  // The lines that end in the block. One over kMaxLineBytes may come early, and without its end.
  Buffer<char> lines;
  uint64_t bytes_on_disk = 0;  // That were read for it.

  bool is_last() const { return block.size() < kBlockBytes; }
};

class ChunkReader {
 public:
  ChunkReader(Descriptor file, Compression compression);

  // Replaces `chunk` with the next, whose buffers it reuses. Errors do not name the file.
  absl::Status Read(Chunk& chunk);

 private:
  absl::Status Fill(std::span<char>& out, uint64_t& bytes_on_disk);
  void TakeLines(Chunk& chunk);

  Descriptor file_;
  std::unique_ptr<Decompressor> decompressor_;
  Buffer<char> packed_;
  std::span<char> unread_;  // Of packed_.
  Buffer<char> open_line_;
  bool first_ = true;
  bool discarding_ = false;  // The rest of a line that is too long.
};

// Calls `visit(number, line)` for each of a chunk's lines that is not blank, less its end and any
// byte order mark. Numbers start at 1. Returns the number of lines, blank ones included.
uint32_t ForEachRecordLine(std::string_view lines,
                           absl::FunctionRef<void(uint32_t, std::string_view)> visit);

}  // namespace tokenfeed
