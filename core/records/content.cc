#include "core/records/content.h"

#include <algorithm>

#include "core/base/status.h"
#include "core/base/work_context.h"

namespace tokenfeed {
namespace {

constexpr size_t kPeekBytes = 4 << 10;
constexpr size_t kLeastFetchBytes = 64 << 10;
// What the slowest decompressor gives in a millisecond or two.
constexpr size_t kBytesAtOnce = 64 << 10;

}  // namespace

Content::Content(InputFile& file, Compression compression, ByteRange range)
    : file_(file),
      offset_(range.start),
      end_(range.end),
      decompressor_(Decompressor::For(compression)) {}

absl::StatusOr<std::string_view> Content::Peek() {
  Buffer<char> opening;
  TF_RETURN_IF_ERROR(Append(kPeekBytes, opening).status());
  peeked_.swap(opening);
  return std::string_view(peeked_.data(), peeked_.size());
}

absl::StatusOr<size_t> Content::Append(size_t count, Buffer<char>& out) {
  const size_t before = out.size();
  const size_t known = std::min(count, peeked_.size() - peeked_used_);
  out.Append({peeked_.data() + peeked_used_, known});
  peeked_used_ += known;
  std::span<char> room(out.Room(count - known), count - known);
  TF_RETURN_IF_ERROR(Fill(room));
  out.SetEnd(room.data());
  return out.size() - before;
}

absl::Status Content::Fetch() {
  const uint64_t left = end_ - std::min(end_, offset_);
  fetched_.resize(
      std::max<uint64_t>(std::min<uint64_t>(left, file_.read_bytes()), kLeastFetchBytes));
  TF_ASSIGN_OR_RETURN(const size_t count, file_.ReadAt(offset_, fetched_));
  offset_ += count;
  unread_ = {fetched_.data(), count};
  return absl::OkStatus();
}

// Fills `out` from the front, and shrinks it to the unfilled part. That is empty unless the content
// has ended.
absl::Status Content::Fill(std::span<char>& out) {
  while (!out.empty()) {
    if (unread_.empty()) TF_RETURN_IF_ERROR(Fetch());
    Checkpoint();
    const size_t unread = unread_.size();
    const size_t room = std::min(out.size(), kBytesAtOnce);
    std::span<char> unfilled = out.first(room);
    if (decompressor_) {
      TF_RETURN_IF_ERROR(decompressor_->Step(unread_, unfilled));
    } else {
      const size_t count = std::min(unread, room);
      std::copy_n(unread_.data(), count, out.data());
      unread_ = unread_.subspan(count);
      unfilled = unfilled.subspan(count);
    }
    stored_bytes_ += unread - unread_.size();
    out = out.subspan(room - unfilled.size());
    if (unread > 0 || unfilled.size() < room) continue;
    if (!decompressor_ || decompressor_->complete()) break;
    return InvalidArgument("the archive is cut off");
  }
  return absl::OkStatus();
}

}  // namespace tokenfeed
