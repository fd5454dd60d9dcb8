#include "core/tokenizer/models/byte_fragmenter.h"

#include "core/base/pacing.h"
#include "core/text/byte_finder.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

constexpr ByteSet kLeads = ByteSet::Range(0xC0, 0xFF);

constexpr uint64_t BitOf(uint8_t byte) { return uint64_t{1} << byte % 64; }

}  // namespace

void ByteFragmenter::JoinInside(std::string_view token) {
  for (size_t at = 1; at < token.size(); ++at) {
    if (!utf8::IsContinuation(token[at - 1]) || !kLeads.Contains(token[at])) continue;
    const size_t start = utf8::Floor(token, at - 1);
    const bool has_left = kLeads.Contains(token[start]) && start + utf8::SizeOf(token[start]) == at;
    const bool has_right = at + utf8::SizeOf(token[at]) <= token.size();
    if (has_left && has_right) {
      joined_.Add(utf8::CharAt(token, start).code, utf8::CharAt(token, at).code);
    } else if (has_left) {
      edges_[utf8::CharAt(token, start).code % kEdges].after |= BitOf(token[at]);
    } else if (has_right) {
      edges_[utf8::CharAt(token, at).code % kEdges].before |= BitOf(token[at - 1]);
    } else {
      // A character's last byte has the low six bits of its code.
      for (size_t code = token[at - 1] & 0x3F; code < kEdges; code += 64) {
        edges_[code].after |= BitOf(token[at]);
      }
    }
  }
}

void ByteFragmenter::JoinAround(std::string_view word) {
  edges_[utf8::CharAt(word, 0).code % kEdges].before = ~uint64_t{0};
  edges_[utf8::CharBefore(word, word.size()).code % kEdges].after = ~uint64_t{0};
}

void ByteFragmenter::FindCuts(std::string_view text, Buffer<uint32_t>& cuts) const {
  uint32_t* out = cuts.Room(text.size() / 2);
  const Edges* edges = edges_.data();
  ByteFinder leads(text, kLeads);
  for (size_t at = leads.Next(0); at < text.size(); at = leads.Next(at)) {
    utf8::Char left = utf8::CharAt(text, at);
    for (at += left.size; at < text.size() && !utf8::IsAscii(text[at]); at += left.size) {
      CheckpointNear(at);
      const utf8::Char right = utf8::CharAt(text, at);
      const uint64_t joins = edges[left.code % kEdges].after >> (text[at] & 0x3F) |
                             edges[right.code % kEdges].before >> left.code % 64 |
                             joined_.Has(left.code, right.code);
      *out = at;
      out += ~joins & 1;
      left = right;
    }
  }
  cuts.SetEnd(out);
}

}  // namespace tokenfeed
