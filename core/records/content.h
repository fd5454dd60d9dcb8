#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"

#include "core/base/buffer.h"
#include "core/records/decompressor.h"
#include "core/records/piece_reader.h"
#include "core/storage/storage.h"

namespace tokenfeed {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// A file's bytes in order, unpacked. Reading passes checkpoints. Not thread-safe.
class Content {
 public:
  // Reading starts at `range.start`, which must be 0 for a compressed file. It may go on past
  // `range.end`, but fetches only small amounts at a time there. `file` must outlive the content.
  Content(InputFile& file, Compression compression, ByteRange range);

  // Returns the first few KiB, which Append will still deliver. Call it only before any Append.
  absl::StatusOr<std::string_view> Peek();

  // Appends `count` bytes to `out`, or fewer at the end. Returns how many.
  absl::StatusOr<size_t> Append(size_t count, Buffer<char>& out);

  // How many of the file's bytes were used since the last call.
  uint64_t TakeStoredBytes() { return std::exchange(stored_bytes_, 0); }

 private:
  absl::Status Fill(std::span<char>& out);
  absl::Status Fetch();

  InputFile& file_;
  uint64_t offset_;
  uint64_t end_;
  std::unique_ptr<Decompressor> decompressor_;
  Buffer<char> fetched_;
  std::span<char> unread_;  // Of fetched_.
  Buffer<char> peeked_;
  size_t peeked_used_ = 0;
  uint64_t stored_bytes_ = 0;
};

}  // namespace tokenfeed
