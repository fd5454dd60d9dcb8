#include "core/tokenizer/models/cutter.h"

#include <algorithm>

#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

constexpr int kHashBits = 21;
// Characters from U+2000 on start with this byte or a higher one.
constexpr uint8_t kFirstLargeScript = 0xE2;

}  // namespace

Cutter::Cutter(const ByteSet& first_bytes) : by_bytes_(1 << 16, kJoin), joined_(1 << kHashBits) {
  for (int first = 0; first < 256; ++first) {
    if (!first_bytes.Contains(first) || utf8::IsContinuation(static_cast<char>(first))) continue;
    std::fill_n(&by_bytes_[IndexOf(0, first)], 256, kCut);
  }
}

size_t Cutter::HashOf(char32_t left, char32_t right) {
  return (uint64_t{left} << 21 | right) * 0x9E3779B97F4A7C15 >> (64 - kHashBits);
}

void Cutter::Join(std::string_view left, std::string_view right) {
  const auto first = static_cast<uint8_t>(right.front());
  Verdict& verdict = by_bytes_[IndexOf(left.back(), first)];
  if (verdict == kJoin) return;
  verdict = first >= kFirstLargeScript && left.size() > 1 ? kAsk : kJoin;
  if (verdict == kAsk)
    joined_[HashOf(utf8::CharAt(left, 0).code, utf8::CharAt(right, 0).code)] = true;
}

absl::Status Cutter::Split(std::string_view text, uint32_t base, SplitScratch& /*scratch*/,
                           WordList& words) const {
  uint32_t* out = words.starts.Room(text.size());
  *out++ = base;
  const Verdict* by_bytes = by_bytes_.data();
  for (uint32_t at = 1; at < text.size(); ++at) {
    Verdict verdict = by_bytes[IndexOf(text[at - 1], text[at])];
    if (verdict == kAsk) [[unlikely]] {
      const size_t hash = HashOf(utf8::CharBefore(text, at).code, utf8::CharAt(text, at).code);
      verdict = joined_[hash] ? kJoin : kCut;
    }
    *out = base + at;
    out += verdict;
  }
  words.starts.SetEnd(out);
  words.EndAt(base + text.size());
  return absl::OkStatus();
}

AtSeam Cutter::at_seam() const {
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    if (by_bytes_[IndexOf(letter, ' ')] != kCut) return AtSeam::kUnknown;
  }
  return AtSeam::kSplits;
}

}  // namespace tokenfeed
