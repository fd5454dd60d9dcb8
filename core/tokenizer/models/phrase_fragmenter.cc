#include "core/tokenizer/models/phrase_fragmenter.h"

#include <algorithm>

#include "core/base/pacing.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

// Characters from U+2000 on start with this byte or a higher one.
constexpr uint8_t kFirstLargeScript = 0xE2;

}  // namespace

PhraseFragmenter::PhraseFragmenter(const ByteSet& first_bytes) : by_bytes_(1 << 16, kJoin) {
  for (int first = 0; first < 256; ++first) {
    if (!first_bytes.Contains(first) || utf8::IsContinuation(static_cast<char>(first))) continue;
    std::fill_n(&by_bytes_[IndexOf(0, first)], 256, kCut);
  }
}

void PhraseFragmenter::Join(std::string_view left, std::string_view right) {
  const auto first = static_cast<uint8_t>(right.front());
  Verdict& verdict = by_bytes_[IndexOf(left.back(), first)];
  if (verdict == kJoin) return;
  verdict = first >= kFirstLargeScript && left.size() > 1 ? kAsk : kJoin;
  if (verdict == kAsk) joined_.Add(utf8::CharAt(left, 0).code, utf8::CharAt(right, 0).code);
}

void PhraseFragmenter::FindCuts(std::string_view text, Buffer<uint32_t>& cuts) const {
  uint32_t* out = cuts.Room(text.size());
  const Verdict* by_bytes = by_bytes_.data();
  ForEachPart(text.size(), [&](size_t first, size_t end) {
#pragma GCC unroll 4
    for (size_t at = std::max<size_t>(first, 1); at < end; ++at) {
      const char* pair = &text[at - 1];
      size_t verdict = by_bytes[IndexOf(pair[0], pair[1])];
      if (verdict == kAsk) [[unlikely]] {
        verdict = kCut - joined_.Has(utf8::CharBefore(text, at).code, utf8::CharAt(text, at).code);
      }
      *out = at;
      out += verdict;
    }
  });
  cuts.SetEnd(out);
}

bool PhraseFragmenter::CutsAtSeams() const {
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    if (by_bytes_[IndexOf(letter, ' ')] != kCut) return false;
  }
  return true;
}

}  // namespace tokenfeed
