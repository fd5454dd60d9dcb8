#include "core/records/records.h"

#include <array>
#include <bit>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/kernels.h"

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
  static constexpr std::array kEscaped = {ByteSet::Range(0, ' ' - 1) | ByteSet("\"\\")};
  constexpr size_t kBlocks = 64;
  out += '"';
  ForEachPart<kBlocks * kBlockSize>(text.size(), [&](size_t first, size_t end) {
    std::array<uint64_t, kBlocks> masks;  // NOLINT(*-member-init): MatchBytes fills it.
    MatchBytes(text.substr(first, end - first), kEscaped, masks.data());
    size_t copied = first;
    for (size_t block = 0; block < BlockCount(end - first); ++block) {
      for (uint64_t mask = masks[block]; mask != 0; mask &= mask - 1) {
        const size_t at = first + block * kBlockSize + std::countr_zero(mask);
        out += text.substr(copied, at - copied);
        const char byte = text[at];
        if (byte == '"' || byte == '\\' || byte == '\n') {
          out += {'\\', byte == '\n' ? 'n' : byte};
        } else {
          out += SafeFormat("\\u%04x", byte);
        }
        copied = at + 1;
      }
    }
    out += text.substr(copied, end - copied);
  });
  out += '"';
}

}  // namespace tokenfeed
