#include "core/records/line_reader.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"

namespace tokenfeed {
namespace {

constexpr const char* kLineEnds = "\r\n";

// The size of the whole lines at the start of `text`. A CR at its very end may be half of a CRLF.
size_t WholeLines(std::string_view text) {
  if (text.empty()) return 0;
  const void* end = memrchr(text.data(), '\n', text.size());
  if (end == nullptr) end = memrchr(text.data(), '\r', text.size() - 1);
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

class LineReader final : public PieceReader {
 public:
  LineReader(std::unique_ptr<Content> content, ByteRange range)
      : content_(std::move(content)),
        position_(range.start),
        end_(range.end),
        has_byte_before_(range.start > 0) {}

 private:
  absl::Status Fill(RecordBlock& block) override {
    if (std::exchange(has_byte_before_, false)) {
      // The byte before the piece tells whether the piece starts with a new line.
      Buffer<char> before;
      TF_RETURN_IF_ERROR(content_->Append(1, before).status());
      discarding_ = true;
      Discard({before.data(), before.size()});
    }
    const size_t wanted = std::min<uint64_t>(RecordBlock::kBlockBytes, end_ - position_);
    TF_ASSIGN_OR_RETURN(const size_t count, content_->Append(wanted, block.raw));
    position_ += count;
    block.has_lines = true;
    block.is_last = count < wanted || position_ == end_;
    block.stored_bytes = content_->TakeStoredBytes();
    TakeLines(block);
    return position_ == end_ ? FinishLine(block.lines) : absl::OkStatus();
  }

  // Returns what follows the end of any line that is being discarded.
  std::string_view Discard(std::string_view text) {
    if (std::exchange(after_carriage_, false) && text.starts_with('\n')) text.remove_prefix(1);
    if (!discarding_) return text;
    const size_t end = text.find_first_of(kLineEnds);
    if (end == std::string_view::npos) return {};
    discarding_ = false;
    after_carriage_ = text[end] == '\r' && end + 1 == text.size();
    return text.substr(AfterLineEnd(text, end));
  }

  void TakeLines(RecordBlock& block) {
    const std::string_view text = Discard({block.raw.data(), block.raw.size()});
    block.lines_position = position_ - text.size() - open_line_.size();
    const size_t whole = block.is_last ? text.size() : WholeLines(text);
    if (whole == 0 && !block.is_last) {
      open_line_.Append(text);
      // Allow a block more than the limit: `open_line_` may also hold a whole earlier line, whose
      // CR was the last byte of a block and so was not yet taken for a line end.
      if (open_line_.size() <= kMaxRecordBytes + RecordBlock::kBlockBytes) return;
      block.lines.swap(open_line_);
      discarding_ = true;
      return;
    }
    block.lines.swap(open_line_);
    block.lines.Append(text.substr(0, whole));
    open_line_.Append(text.substr(whole));
  }

  // Reads past the piece to the end of its last line, or until that is too long.
  absl::Status FinishLine(Buffer<char>& lines) {
    if (lines.empty() || lines.back() == '\n' || lines.back() == '\r') return absl::OkStatus();
    constexpr size_t kBytesAtOnce = 16 << 10;
    for (size_t added = 0; added <= kMaxRecordBytes; added += kBytesAtOnce) {
      TF_ASSIGN_OR_RETURN(const size_t count, content_->Append(kBytesAtOnce, lines));
      const size_t end = std::string_view(lines.end() - count, count).find_first_of(kLineEnds);
      if (end != std::string_view::npos) lines.resize(lines.size() - count + end);
      if (end != std::string_view::npos || count < kBytesAtOnce) break;
    }
    return absl::OkStatus();
  }

  std::unique_ptr<Content> content_;
  uint64_t position_;
  uint64_t end_;
  Buffer<char> open_line_;
  bool has_byte_before_;
  bool discarding_ = false;      // The rest of a line that is too long, or is another piece's.
  bool after_carriage_ = false;  // That line ended in a CR, which may be half of a CRLF.
};

}  // namespace

std::unique_ptr<PieceReader> OpenLines(std::unique_ptr<Content> content, ByteRange range) {
  return std::make_unique<LineReader>(std::move(content), range);
}

uint32_t ForEachRecordLine(std::string_view lines,
                           absl::FunctionRef<void(uint32_t, size_t, std::string_view)> visit) {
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
    const size_t line_start = std::exchange(start, AfterLineEnd(lines, end));
    ++number;
    // Files that were concatenated have byte order marks in the middle.
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    if (line.size() > kMaxRecordBytes || !IsBlank(line)) visit(number, line_start, line);
  }
  return number;
}

}  // namespace tokenfeed
