#include "core/dataset/chunk_reader.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"

namespace tokenfeed {
namespace {

constexpr size_t kPackedBytes = 64 << 10;
// What the slowest decompressor gives in a millisecond or two.
constexpr size_t kUnpackedBytesAtOnce = 64 << 10;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// 0 at the end of the file.
absl::StatusOr<size_t> ReadSome(const Descriptor& file, std::span<char> out) {
  const BlockingCall waiting;
  while (true) {
    const ssize_t count = read(file.get(), out.data(), out.size());
    if (count >= 0) return count;
    if (errno != EINTR) return absl::ErrnoToStatus(errno, "reading");
  }
}

// The size of the whole lines at the start of `text`. A CR at its very end may be half of a CRLF.
size_t WholeLines(std::string_view text) {
  const void* end = memrchr(text.data(), '\n', text.size());
  if (end == nullptr && !text.empty()) end = memrchr(text.data(), '\r', text.size() - 1);
  return end == nullptr ? 0 : static_cast<const char*>(end) + 1 - text.data();
}

// Where the next line starts, after one that ends at `end`.
size_t AfterLineEnd(std::string_view text, size_t end) {
  return std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size());
}

bool IsBlank(std::string_view line) {
  for (size_t at = 0; at < line.size(); ++at) {
    CheckpointNear(at);
    if (line[at] != ' ' && line[at] != '\t') return false;
  }
  return true;
}

}  // namespace

ChunkReader::ChunkReader(Descriptor file, Compression compression)
    : file_(std::move(file)), decompressor_(Decompressor::For(compression)) {
  if (decompressor_) packed_.resize(kPackedBytes);
}

absl::Status ChunkReader::Read(Chunk& chunk) {
  chunk.bytes_on_disk = 0;
  chunk.block.resize(Chunk::kBlockBytes);
  std::span<char> out = chunk.block;
  TF_RETURN_IF_ERROR(Fill(out, chunk.bytes_on_disk));
  chunk.block.SetEnd(out.data());
  if (std::exchange(first_, false)) {
    TF_RETURN_IF_ERROR(CheckOpening({chunk.block.data(), chunk.block.size()}));
  }
  TakeLines(chunk);
  return absl::OkStatus();
}

// Leaves room in `out` only at the end of the content.
absl::Status ChunkReader::Fill(std::span<char>& out, uint64_t& bytes_on_disk) {
  while (!out.empty()) {
    if (!decompressor_) {
      TF_ASSIGN_OR_RETURN(const size_t count, ReadSome(file_, out));
      Checkpoint();
      if (count == 0) break;
      bytes_on_disk += count;
      out = out.subspan(count);
      continue;
    }
    if (unread_.empty()) {
      TF_ASSIGN_OR_RETURN(const size_t count, ReadSome(file_, packed_));
      bytes_on_disk += count;
      unread_ = {packed_.data(), count};
    }
    const bool at_end = unread_.empty();
    Checkpoint();
    const size_t room = std::min(out.size(), kUnpackedBytesAtOnce);
    std::span<char> unfilled = out.first(room);
    TF_RETURN_IF_ERROR(decompressor_->Step(unread_, unfilled));
    out = out.subspan(room - unfilled.size());
    if (!at_end || unfilled.size() < room) continue;
    if (decompressor_->complete()) break;
    return InvalidArgument("the archive is cut off");
  }
  return absl::OkStatus();
}

void ChunkReader::TakeLines(Chunk& chunk) {
  std::string_view text(chunk.block.data(), chunk.block.size());
  chunk.lines.clear();
  if (discarding_) {
    const size_t end = text.find_first_of("\r\n");
    if (end == std::string_view::npos) return;
    text.remove_prefix(AfterLineEnd(text, end));
    discarding_ = false;
  }
  const size_t whole = chunk.is_last() ? text.size() : WholeLines(text);
  if (whole == 0 && !chunk.is_last()) {
    open_line_.Append(text);
    // A block more than the limit, as it may also hold a line whose CR ended the block before.
    if (open_line_.size() <= kMaxLineBytes + Chunk::kBlockBytes) return;
    chunk.lines.swap(open_line_);
    discarding_ = true;
    return;
  }
  chunk.lines.swap(open_line_);
  chunk.lines.Append(text.substr(0, whole));
  open_line_.Append(text.substr(whole));
}

uint32_t ForEachRecordLine(std::string_view lines,
                           absl::FunctionRef<void(uint32_t, std::string_view)> visit) {
  const auto find = [&](char end, size_t from) {
    return std::min(PacedFind(lines, {&end, 1}, from), lines.size());
  };
  uint32_t number = 0;
  size_t feed = find('\n', 0);
  size_t carriage = find('\r', 0);
  for (size_t start = 0; start < lines.size();) {
    Checkpoint();
    if (feed < start) feed = find('\n', start);
    if (carriage < start) carriage = find('\r', start);
    const size_t end = std::min(feed, carriage);
    std::string_view line = lines.substr(start, end - start);
    start = AfterLineEnd(lines, end);
    ++number;
    // Files that were joined have marks in the middle.
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    if (line.size() > kMaxLineBytes || !IsBlank(line)) visit(number, line);
  }
  return number;
}

}  // namespace tokenfeed
