#include "core/records/records.h"

#include "core/base/pacing.h"
#include "core/base/status.h"

namespace tokenfeed {

std::string DescribePlace(std::string_view path, RecordPlace place, int64_t lines_before) {
  if (place.line == 0) return SafeFormat("%s, record %d", path, place.position);
  if (lines_before < 0) return SafeFormat("%s, byte %d", path, place.position);
  return SafeFormat("%s:%d", path, lines_before + place.line);
}

absl::Status Records::fault(size_t record) const {
  if (!entries_[record].is_bad) return absl::OkStatus();
  return InvalidArgument("%s", value(record, 0).bytes);
}

size_t Records::value_count(size_t record) const {
  const size_t end = record + 1 < size() ? entries_[record + 1].first_value : ended_values_;
  return entries_[record].is_bad ? 0 : end - entries_[record].first_value;
}

void Records::Add(Kind kind, std::string_view bytes) {
  values_.push_back(bytes);
  kinds_.push_back(kind);
}

void Records::End(RecordPlace place, const absl::Status& fault) {
  if (!fault.ok()) {
    values_.Truncate(ended_values_);
    kinds_.resize(ended_values_);
    Add(Kind::kText, {fault.message().data(), fault.message().size()});
  }
  entries_.push_back({place, ended_values_, !fault.ok()});
  ended_values_ = kinds_.size();
}

void Records::Clear() {
  entries_.clear();
  values_.clear();
  kinds_.clear();
  ended_values_ = 0;
  used_nesting_ = false;
}

void NameList::Add(std::string_view name) {
  constexpr size_t kMaxBytes = 400;
  if (text_.size() >= kMaxBytes) return;
  text_ += (text_.empty() ? "" : ", ") + Quoted(name);
  if (text_.size() >= kMaxBytes) text_ += ", ...";
}

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  PacedForEach(text, [&](char byte) {
    if (byte == '"' || byte == '\\') out += '\\';
    if (static_cast<uint8_t>(byte) >= ' ') {
      out += byte;
    } else {
      out += byte == '\n' ? "\\n" : SafeFormat("\\u%04x", byte);
    }
  });
  out += '"';
}

}  // namespace tokenfeed
