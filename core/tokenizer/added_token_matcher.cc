#include "core/tokenizer/added_token_matcher.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/ascii.h"

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/kernels.h"
#include "core/text/unicode.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

enum { kFirstBytes, kSecondBytes, kWholeBytes };

bool HasAt(unicode::Property property, std::string_view text, size_t at) {
  return at < text.size() && unicode::Is(property, utf8::CharAt(text, at).code);
}

bool HasBefore(unicode::Property property, std::string_view text, size_t at) {
  return at > 0 && unicode::Is(property, utf8::CharBefore(text, at).code);
}

size_t SkipWhitespace(std::string_view text, size_t at) {
  for (; HasAt(unicode::kWhitespace, text, at); at += utf8::SizeOf(text[at])) CheckpointNear(at);
  return at;
}

// Applies tokens' flags to their matches in one text, from left to right.
class MatchList {
 public:
  MatchList(std::string_view text, Buffer<Piece>& matches) : text_(text), matches_(matches) {}

  void Add(const AddedToken& token, Span span) {
    if (token.single_word &&
        (HasBefore(unicode::kWord, text_, span.start) || HasAt(unicode::kWord, text_, span.end))) {
      return;
    }
    if (token.lstrip) {
      const uint32_t floor = matches_.empty() ? 0 : matches_.back().span.end;
      span.start = std::max(span.start, floor);
      while (span.start > floor && HasBefore(unicode::kWhitespace, text_, span.start)) {
        CheckpointNear(span.start);
        span.start = utf8::Floor(text_, span.start - 1);
      }
    }
    if (token.rstrip) {
      // Tokens that are white space can match many times in one run of it. Remembering where the
      // run ends avoids scanning it again for each.
      span.end = stripped_until_ = SkipWhitespace(text_, std::max(span.end, stripped_until_));
    }
    if (span.start < span.end) matches_.push_back({*token.id, span});
  }

 private:
  std::string_view text_;
  Buffer<Piece>& matches_;
  uint32_t stripped_until_ = 0;
};

}  // namespace

absl::StatusOr<AddedTokenMatcher> AddedTokenMatcher::Create(std::vector<AddedToken> tokens) {
  std::erase_if(tokens, [](const AddedToken& token) { return token.content.empty(); });
  std::vector<Trie::Entry> entries;
  entries.reserve(tokens.size());
  for (const AddedToken& token : tokens) entries.emplace_back(token.content, entries.size());
  TF_ASSIGN_OR_RETURN(Trie trie, Trie::Build(std::move(entries)));
  return AddedTokenMatcher(std::move(tokens), std::move(trie));
}

AddedTokenMatcher::AddedTokenMatcher(std::vector<AddedToken> tokens, Trie trie)
    : tokens_(std::move(tokens)), trie_(std::move(trie)) {
  for (const AddedToken& token : tokens_) {
    bytes_[token.content.size() == 1 ? kWholeBytes : kFirstBytes].Add(token.content[0]);
    if (token.content.size() > 1) bytes_[kSecondBytes].Add(token.content[1]);
  }
}

void AddedTokenMatcher::Find(std::string_view text, bool skip_special,
                             absl::FunctionRef<bool(Span)> is_untrusted, Buffer<uint64_t>& scratch,
                             Buffer<Piece>& matches) const {
  matches.clear();
  if (empty()) return;
  const size_t stride = bytes_.size();
  const size_t blocks = BlockCount(text.size());
  scratch.clear();
  scratch.Room((blocks + 1) * stride);
  MatchBytes(text, bytes_, scratch.Extend(blocks * stride));
  scratch.Append(stride, 0);

  MatchList list(text, matches);
  uint32_t resume = 0;
  for (size_t block = 0; block < blocks; ++block) {
    CheckpointNear(block);
    const uint64_t* masks = &scratch[block * stride];
    const uint64_t before_second = masks[kSecondBytes] >> 1 | masks[stride + kSecondBytes] << 63;
    uint64_t starts = (masks[kFirstBytes] & before_second) | masks[kWholeBytes];
    for (; starts != 0; starts &= starts - 1) {
      Checkpoint();
      const uint32_t at = block * kBlockSize + std::countr_zero(starts);
      if (at < resume) continue;
      const auto [token, span] = LongestAt(text, at, is_untrusted);
      if (token == nullptr) continue;
      // As in the reference, the search goes on after the match even if it is dropped (as a skipped
      // special token, or by `single_word`), so no token is found inside it.
      resume = span.end;
      if (!skip_special || !token->special) list.Add(*token, span);
    }
  }
}

AddedTokenMatcher::Candidate AddedTokenMatcher::LongestAt(
    std::string_view text, uint32_t at, absl::FunctionRef<bool(Span)> is_untrusted) const {
  Candidate longest;
  trie_.ForEachPrefix(text.substr(at), [&](uint32_t size, uint32_t index) {
    const AddedToken& token = tokens_[index];
    const Span span{at, at + size};
    if (!is_untrusted(span) || SkipWhitespace(token.content, 0) == size) longest = {&token, span};
  });
  return longest;
}

bool AddedTokenMatcher::KeepsSeams() const {
  const auto is_letter = [](char byte) { return absl::ascii_islower(byte); };
  const auto is_seam = [&](char left, char right) {
    return (is_letter(left) && right == ' ') || (left == ' ' && is_letter(right));
  };
  return std::ranges::none_of(tokens_, [&](const AddedToken& token) {
    const std::string& text = token.content;
    return text == " " || is_letter(text.front()) || is_letter(text.back()) ||
           std::ranges::adjacent_find(text, is_seam) != text.end();
  });
}

}  // namespace tokenfeed
