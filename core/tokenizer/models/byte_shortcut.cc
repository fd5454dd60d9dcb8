#include "core/tokenizer/models/byte_shortcut.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"

#include "core/base/pacing.h"
#include "core/base/string_list.h"
#include "core/text/byte_alphabet.h"
#include "core/text/utf8.h"
#include "core/tokenizer/models/byte_fragmenter.h"
#include "core/tokenizer/models/merger.h"

// Why the shortcut is exact. Suppose that a character's bytes, taken alone, merge into one token,
// and that R is the highest rank among those merges. Lower ranks go first, so no merge ranked above
// R happens anywhere in the word until that token is complete. Starting with the token thus changes
// nothing, provided that two kinds of merge all rank above R: those that use the token, and those
// that join a part of the character to a neighbour.

namespace tokenfeed {
namespace {

constexpr uint32_t kNoRank = MergeTable::kNoRank;

// Each token's bytes by its id; none if it is not of the byte-level alphabet.
StringList BytesOfTokens(const Vocabulary& vocabulary) {
  StringList tokens;
  for (TokenId id = 0; id < vocabulary.id_limit(); ++id) {
    tokens.push_back(byte_alphabet::Unspell(vocabulary.TextOf(id).value_or("")).value_or(""));
  }
  return tokens;
}

class ByteShortcut final : public Shortcut {
 public:
  ByteShortcut(const Vocabulary& vocabulary, const MergeTable& merges, bool ignore_merges) {
    for (size_t byte = 0; byte < byte_ids_.size(); ++byte) {
      byte_ids_[byte] =
          vocabulary.Find(utf8::Encode(byte_alphabet::CharOf(byte))).value_or(kNoToken);
    }
    const StringList tokens = BytesOfTokens(vocabulary);
    FindWholeCharacters(tokens, merges);
    if (ignore_merges) FindUnmergedWords(tokens, merges);
    // What becomes of a byte with no token depends on the whole word.
    const auto has_token = [&](char byte) { return IdOf(byte) != kNoToken; };
    if (!utf8::ForAllBytes(has_token)) return;
    fragmenter_ = std::make_shared<ByteFragmenter>();
    for (size_t id = 0; id < tokens.size(); ++id) fragmenter_->JoinInside(tokens[id]);
    for (const auto& [word, id] : unmerged_words_) fragmenter_->JoinAround(word);
  }

  std::shared_ptr<const Fragmenter> fragmenter() const override { return fragmenter_; }

  bool Start(std::string_view word, Buffer<Piece>& pieces) const override {
    const uint32_t size = word.size();
    if (!unmerged_words_.empty()) {
      const auto whole = unmerged_words_.find(absl::string_view(word.data(), word.size()));
      if (whole != unmerged_words_.end()) {
        pieces.push_back({whole->second, {0, size}});
        return true;
      }
    }
    Piece* out = pieces.Room(size);
    bool lacks_token = false;
    const auto put_byte = [&](uint32_t at, Span span) {
      const TokenId id = IdOf(word[at]);
      lacks_token |= id == kNoToken;
      *out++ = {id, span};
    };
    for (uint32_t at = 0; at < size;) {
      CheckpointNear(at);
      if (utf8::IsAscii(word[at])) {
        put_byte(at, {at, at + 1});
        ++at;
        continue;
      }
      const utf8::Char next = utf8::CharAt(word, at);
      const Span span{at, at + next.size};
      if (StartsWhole(word, span, next.code)) {
        *out++ = {characters_[next.code].id, span};
      } else {
        for (; at < span.end; ++at) put_byte(at, span);
      }
      at = span.end;
    }
    if (lacks_token) return false;
    pieces.SetEnd(out);
    return true;
  }

 private:
  struct Character {
    TokenId id = kNoToken;
    uint32_t rank = kNoRank;  // R in the comment at the top of this file.
  };

  // The index in `first_theft_` for a character's first or last byte, and the byte just outside it.
  static size_t EdgeOf(uint8_t own, uint8_t neighbour) {
    return size_t{own & 0x7FU} << 8 | neighbour;
  }

  TokenId IdOf(char byte) const { return byte_ids_[static_cast<uint8_t>(byte)]; }

  bool StartsWhole(std::string_view word, Span span, char32_t code) const {
    if (code >= characters_.size()) return false;
    const uint32_t left =
        span.start > 0 ? first_theft_[EdgeOf(word[span.start], word[span.start - 1])] : kNoRank;
    const uint32_t right =
        span.end < word.size() ? first_theft_[EdgeOf(word[span.end - 1], word[span.end])] : kNoRank;
    return characters_[code].rank < std::min(left, right);
  }

  // What the bytes of a character merge into by themselves, if that is one token.
  Character MergeAlone(std::string_view bytes, const MergeTable& merges) const {
    const MergeTable::Result front = merges.Find(IdOf(bytes[0]), IdOf(bytes[1]));
    if (bytes.size() == 2) return {front.id, front.rank};
    const MergeTable::Result back = merges.Find(IdOf(bytes[1]), IdOf(bytes[2]));
    const MergeTable::Result all = front.rank <= back.rank ? merges.Find(front.id, IdOf(bytes[2]))
                                                           : merges.Find(IdOf(bytes[0]), back.id);
    return {all.id, std::max(all.rank, std::min(front.rank, back.rank))};
  }

  void FindWholeCharacters(const StringList& tokens, const MergeTable& merges) {
    std::vector<uint32_t> first_use(tokens.size(), kNoRank);
    const auto lower = [](uint32_t& rank, uint32_t to) { rank = std::min(rank, to); };
    merges.ForEach([&](const model_spec::Merge& merge) {
      lower(first_use[merge.left], merge.rank);
      lower(first_use[merge.right], merge.rank);
      const std::string_view left = tokens[merge.left];
      const std::string_view right = tokens[merge.right];
      if (left.empty() || right.empty() || utf8::IsContinuation(right[0])) return;
      if (right.size() < utf8::SizeOf(right[0])) {
        lower(first_theft_[EdgeOf(right[0], left.back())], merge.rank);
      }
      if (std::ranges::all_of(left, utf8::IsContinuation)) {
        lower(first_theft_[EdgeOf(left.back(), right[0])], merge.rank);
      }
    });
    for (char32_t code = 0x80; code < characters_.size(); ++code) {
      const Character character = MergeAlone(utf8::Encode(code), merges);
      if (character.rank != kNoRank && character.rank < first_use[character.id]) {
        characters_[code] = character;
      }
    }
  }

  // With `ignore_merges`, a word that is a token must give that token. Merging does so anyway for
  // nearly every token, so only the exceptions are found here and kept for look-up.
  void FindUnmergedWords(const StringList& tokens, const MergeTable& merges) {
    constexpr size_t kBatch = 1024;
    absl::flat_hash_map<std::string, TokenId> unmerged;
    Merger merger;
    Buffer<Piece> pieces;
    std::vector<Span> ranges;
    for (size_t first = 0; first < tokens.size(); first += kBatch, pieces.clear(), ranges.clear()) {
      for (size_t id = first; id < std::min(first + kBatch, tokens.size()); ++id) {
        const uint32_t start = pieces.size();
        if (utf8::ValidPrefix(tokens[id]) == tokens[id].size()) Start(tokens[id], pieces);
        ranges.push_back({start, static_cast<uint32_t>(pieces.size())});
      }
      merger.Merge(merges, pieces, ranges);
      for (size_t i = 0; i < ranges.size(); ++i) {
        if (ranges[i].size() > 1) unmerged[std::string(tokens[first + i])] = first + i;
      }
    }
    unmerged_words_ = std::move(unmerged);
  }

  std::array<TokenId, 256> byte_ids_;
  // For the Basic Multilingual Plane.
  std::vector<Character> characters_ = std::vector<Character>(0x10000);
  // The lowest rank of a merge that takes a part of a character across one of its edges.
  std::vector<uint32_t> first_theft_ = std::vector<uint32_t>(0x8000, kNoRank);
  absl::flat_hash_map<std::string, TokenId> unmerged_words_;
  std::shared_ptr<ByteFragmenter> fragmenter_;
};

}  // namespace

std::unique_ptr<const Shortcut> MakeByteShortcut(const Vocabulary& vocabulary,
                                                 const MergeTable& merges, bool ignore_merges) {
  return std::make_unique<const ByteShortcut>(vocabulary, merges, ignore_merges);
}

}  // namespace tokenfeed
