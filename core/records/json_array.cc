#include "core/records/json_array.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"

#include "core/base/status.h"
#include "core/records/json_record.h"

namespace tokenfeed {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

// It finds where the elements end by their brackets and strings, and leaves all else to the parser.
class JsonArrayReader final : public PieceReader {
 public:
  JsonArrayReader(std::unique_ptr<Content> content, std::span<const Key> keys)
      : content_(std::move(content)), parser_(keys) {}

 private:
  absl::Status Fill(RecordBlock& block) override {
    const size_t scanned = text_.size();
    TF_ASSIGN_OR_RETURN(const size_t count, content_->Append(RecordBlock::kBlockBytes, text_));
    std::fill_n(text_.Room(JsonRecordParser::kPadding), JsonRecordParser::kPadding, ' ');
    block.stored_bytes = content_->TakeStoredBytes();
    block.is_last = count < RecordBlock::kBlockBytes;

    TF_ASSIGN_OR_RETURN(const size_t start, TakeElements(scanned, block.records));
    if (start > 0) text_.SetEnd(std::copy(text_.begin() + start, text_.end(), text_.begin()));
    if (text_.size() > kMaxRecordBytes) {
      return InvalidArgument("record %d is not closed, or is longer than the limit of %d MiB",
                             number_, kMaxRecordBytes >> 20);
    }
    if (block.is_last && !closed_)
      return InvalidArgument("the array is cut off, or record %d is not closed", number_);
    return absl::OkStatus();
  }

  // Returns where the element that is still open starts.
  absl::StatusOr<size_t> TakeElements(size_t scanned, Records& records) {
    size_t start = 0;
    for (size_t at = scanned; at < text_.size(); ++at) {
      const char byte = text_[at];
      if (in_string_) {
        in_string_ = escaped_ || byte != '"';
        escaped_ = !escaped_ && byte == '\\';
      } else if (depth_ == 0) {
        if (closed_ && !absl::ascii_isspace(byte)) {
          return InvalidArgument(
              "more follows the array; a file with a record on each line has objects");
        }
        depth_ = byte == '[' ? 1 : 0;
        start = at + 1;
      } else if (depth_ == 1 && (byte == ',' || byte == ']')) {
        closed_ = byte == ']';
        depth_ = closed_ ? 0 : 1;
        Take({text_.data() + start, at - start}, records);
        start = at + 1;
      } else if (byte == '"') {
        in_string_ = true;
      } else if (byte == '[' || byte == '{') {
        ++depth_;
      } else if ((byte == ']' || byte == '}') && --depth_ == 0) {
        return InvalidArgument("record %d closes more brackets than it opens", number_);
      }
    }
    return start;
  }

  void Take(std::string_view element, Records& records) {
    Checkpoint();
    if (closed_ && element.find_first_not_of(kSpaces) == std::string_view::npos) return;
    records.End({number_++}, parser_.Parse(element, records));
  }

  std::unique_ptr<Content> content_;
  JsonRecordParser parser_;
  Buffer<char> text_;  // From the start of the element that is open.
  uint64_t number_ = 0;
  size_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
  bool closed_ = false;
};

}  // namespace

bool OpensArray(std::string_view opening) {
  if (opening.starts_with(kByteOrderMark)) opening.remove_prefix(kByteOrderMark.size());
  const size_t first = opening.find_first_not_of(kSpaces);
  return first != std::string_view::npos && opening[first] == '[';
}

std::unique_ptr<PieceReader> OpenJsonArray(std::unique_ptr<Content> content,
                                           std::span<const Key> keys) {
  return std::make_unique<JsonArrayReader>(std::move(content), keys);
}

}  // namespace tokenfeed
