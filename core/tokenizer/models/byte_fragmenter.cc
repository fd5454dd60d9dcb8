#include "core/tokenizer/models/byte_fragmenter.h"

#include "core/base/pacing.h"
#include "core/text/byte_finder.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

constexpr ByteSet kLeads = ByteSet::Range(0xC0, 0xFF);

// Numbers a byte past the last code point, so that one filter can hold both bytes and characters.
constexpr uint32_t SideOf(uint8_t byte) { return 0x110000 + byte; }

}  // namespace

void ByteFragmenter::JoinInside(std::string_view token) {
  for (size_t at = 1; at < token.size(); ++at) {
    if (!utf8::IsContinuation(token[at - 1]) || !kLeads.Contains(token[at])) continue;
    const size_t start = utf8::Floor(token, at - 1);
    const bool has_left = kLeads.Contains(token[start]) && start + utf8::SizeOf(token[start]) == at;
    const bool has_right = at + utf8::SizeOf(token[at]) <= token.size();
    joined_.Add(has_left ? utf8::CharAt(token, start).code : SideOf(token[at - 1]),
                has_right ? utf8::CharAt(token, at).code : SideOf(token[at]));
  }
}

void ByteFragmenter::JoinAround(std::string_view word) {
  const char32_t first = utf8::CharAt(word, 0).code;
  const char32_t last = utf8::CharBefore(word, word.size()).code;
  for (uint8_t low_bits = 0; low_bits < 64; ++low_bits) {
    joined_.Add(SideOf(0x80 | low_bits), first);
    joined_.Add(last, SideOf(0xC0 | low_bits));
  }
}

void ByteFragmenter::FindCuts(std::string_view text, Buffer<uint32_t>& cuts) const {
  uint32_t* out = cuts.Room(text.size() / 2);
  ByteFinder leads(text, kLeads);
  for (size_t at = leads.Next(0); at < text.size(); at = leads.Next(at)) {
    utf8::Char left = utf8::CharAt(text, at);
    for (at += left.size; at < text.size() && !utf8::IsAscii(text[at]); at += left.size) {
      CheckpointNear(at);
      const utf8::Char right = utf8::CharAt(text, at);
      const uint32_t last = SideOf(text[at - 1]);
      const uint32_t first = SideOf(text[at]);
      *out = at;
      out += 1 - (joined_.Has(left.code, right.code) | joined_.Has(left.code, first) |
                  joined_.Has(last, right.code) | joined_.Has(last, first));
      left = right;
    }
  }
  cuts.SetEnd(out);
}

}  // namespace tokenfeed
