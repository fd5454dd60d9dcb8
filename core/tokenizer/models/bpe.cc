// Byte-pair encoding: a token for each character, then merges in order of rank.

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/trie.h"
#include "core/text/utf8.h"
#include "core/tokenizer/models/byte_shortcut.h"
#include "core/tokenizer/models/fallbacks.h"
#include "core/tokenizer/models/model.h"
#include "core/tokenizer/models/phrase_fragmenter.h"

namespace tokenfeed {
namespace {

// The shortcut for a vocabulary that writes a marker for each space.
class MarkerShortcut final : public Shortcut {
 public:
  MarkerShortcut(std::vector<TokenId> char_ids, TokenId marker_id, const ByteTokens& bytes)
      : char_ids_(std::move(char_ids)), bytes_(bytes) {
    char_ids_[' '] = marker_id;
  }

  bool Start(std::string_view word, Buffer<Piece>& pieces) const override {
    Piece* out = pieces.Room(word.size());
    for (uint32_t at = 0; at < word.size();) {
      CheckpointNear(at);
      const utf8::Char next = utf8::CharAt(word, at);
      const Span span{at, at + next.size};
      if (next.code >= char_ids_.size()) return false;
      if (const TokenId id = char_ids_[next.code]; id != kNoToken) {
        *out++ = {id, span};
      } else {
        if (!bytes_.Cover(span.In(word))) return false;
        for (const char byte : span.In(word)) *out++ = {bytes_.IdOf(byte), span};
      }
      at = span.end;
    }
    pieces.SetEnd(out);
    return true;
  }

 private:
  std::vector<TokenId> char_ids_;
  const ByteTokens& bytes_;
};

class Bpe final : public Model {
 public:
  Bpe(const model_spec::Bpe& spec, const Vocabulary& vocabulary, std::optional<Trie> symbols)
      : vocabulary_(vocabulary),
        symbols_(std::move(symbols)),
        table_(spec.merges),
        prefix_(spec.continuing_subword_prefix),
        suffix_(spec.end_of_word_suffix),
        wants_unknown_(spec.unk_token.has_value()),
        unknown_id_(spec.unk_token ? vocabulary.Find(*spec.unk_token) : std::nullopt),
        fuse_unknown_(spec.fuse_unk),
        ignore_merges_(spec.ignore_merges),
        bytes_(vocabulary, spec.byte_fallback),
        char_ids_(0x10000, kNoToken),
        is_merged_(vocabulary.id_limit()) {
    for (const model_spec::Merge& merge : spec.merges) is_merged_[merge.result] = true;
    for (const TokenId id : spec.symbols) is_merged_[id] = true;
    vocabulary.ForEach([&](std::string_view text, TokenId id) {
      if (text.empty() || text.size() > 3 || utf8::SizeOf(text[0]) != text.size()) return;
      char_ids_[utf8::CharAt(text, 0).code] = id;
    });
    merges_follow_text_ =
        !has_affixes() && std::ranges::all_of(spec.merges, [&](const auto& merge) {
          return StandsForItsText(merge.left) && StandsForItsText(merge.right);
        });
  }

  absl::Status Split(std::string_view word, ModelScratch& scratch,
                     Buffer<Piece>& pieces) const override {
    const std::optional<TokenId> whole = ignore_merges_ ? vocabulary_.Find(word) : std::nullopt;
    if (!whole) return AppendCharacters(word, scratch, pieces);
    pieces.push_back({*whole, {0, static_cast<uint32_t>(word.size())}});
    return absl::OkStatus();
  }

  const MergeTable* merges() const override { return &table_; }

  std::unique_ptr<const Shortcut> MakeShortcut(const Respelling& respelling) const override {
    if (has_affixes() || symbols_) return nullptr;
    if (respelling.kind == Respelling::Kind::kBytes) {
      return MakeByteShortcut(vocabulary_, table_, ignore_merges_);
    }
    const std::optional<TokenId> marker = vocabulary_.Find(respelling.marker);
    if (respelling.kind != Respelling::Kind::kMarkSpaces || !marker || ignore_merges_)
      return nullptr;
    return std::make_unique<const MarkerShortcut>(char_ids_, *marker, bytes_);
  }

  std::unique_ptr<const Fragmenter> MakeFragmenter(std::string_view space) const override {
    if (!merges_follow_text_ || ignore_merges_) return nullptr;
    if (!bytes_.complete() && !unknown_id_) return nullptr;  // Merges reach across dropped text.
    auto fragmenter = std::make_unique<PhraseFragmenter>(SafeToCutBefore(space));
    const auto spellings = [&](std::string_view character) {
      return std::array{character, character == space ? " " : character};
    };
    vocabulary_.ForEach([&](std::string_view text, TokenId id) {
      if (!is_merged_[id]) return;
      for (size_t start = 0, at = utf8::SizeOf(text[0]); at < text.size();) {
        const std::string_view next = text.substr(at, utf8::SizeOf(text[at]));
        for (const std::string_view left : spellings(text.substr(start, at - start))) {
          for (const std::string_view right : spellings(next)) fragmenter->Join(left, right);
        }
        start = std::exchange(at, at + next.size());
      }
    });
    return fragmenter;
  }

  std::optional<TokenId> unknown_id() const override { return unknown_id_; }

 private:
  bool has_affixes() const { return !prefix_.empty() || !suffix_.empty(); }

  bool StandsForItsText(TokenId id) const {
    const std::string_view text = vocabulary_.TextOf(id).value_or("");
    return id != unknown_id_ && !text.empty() && !ByteTokens::Parse(text);
  }

  // The first bytes of the characters that a cut may come before. Neighbouring unknown characters
  // may fuse into one token, which a cut would prevent. So unless byte tokens cover all text, cuts
  // come only before ASCII characters that have a token.
  ByteSet SafeToCutBefore(std::string_view space) const {
    if (bytes_.complete()) return ByteSet::Range(0, 0xFF);
    ByteSet known;
    for (char32_t code = 0; code < 0x80; ++code) {
      if (code == ' ' ? vocabulary_.Find(space).has_value() : char_ids_[code] != kNoToken) {
        known.Add(code);
      }
    }
    return known;
  }

  // Appends a token for each character, before any merging. As in the reference, a token's span
  // starts where the one before it ended, so spans shift if a character is dropped. Also as there,
  // an unknown token is emitted only at the next known character, after any byte tokens in between.
  absl::Status AppendCharacters(std::string_view word, ModelScratch& scratch,
                                Buffer<Piece>& pieces) const {
    const uint32_t size = word.size();
    uint32_t covered = 0;
    const auto cover = [&](uint32_t bytes) {
      const Span span{std::min(covered, size - 1), std::min(covered + bytes, size)};
      covered = span.end;
      return span;
    };
    uint32_t unknown_bytes = 0;
    const auto flush_unknown = [&] {
      if (unknown_bytes > 0)
        pieces.push_back({*unknown_id_, cover(std::exchange(unknown_bytes, 0))});
    };
    for (uint32_t at = 0; at < size;) {
      CheckpointNear(at);
      if (const auto symbol = symbols_ ? symbols_->LongestPrefix(word.substr(at)) : Trie::Match();
          symbol.size > 0) {
        Checkpoint();
        flush_unknown();
        pieces.push_back({symbol.value, cover(symbol.size)});
        at += symbol.size;
        continue;
      }
      const utf8::Char next = utf8::CharAt(word, at);
      std::string_view token = word.substr(at, next.size);
      if (has_affixes()) token = WithAffixes(token, at == 0, at + next.size == size, scratch.text);
      const TokenId id = token.size() == next.size && next.code < char_ids_.size()
                             ? char_ids_[next.code]
                             : vocabulary_.Find(token).value_or(kNoToken);
      if (id != kNoToken) {
        flush_unknown();
        pieces.push_back({id, cover(next.size)});
      } else if (bytes_.Cover(token)) {
        for (const char byte : token) pieces.push_back({bytes_.IdOf(byte), cover(1)});
      } else if (unknown_id_) {
        if (!fuse_unknown_) flush_unknown();
        unknown_bytes += next.size;
      } else if (wants_unknown_) {
        return AppendUnknown(unknown_id_, {}, pieces);
      }
      at += next.size;
    }
    flush_unknown();
    return absl::OkStatus();
  }

  std::string_view WithAffixes(std::string_view character, bool first, bool last,
                               std::string& buffer) const {
    buffer.clear();
    if (!first) buffer += prefix_;
    buffer += character;
    if (last) buffer += suffix_;
    return buffer;
  }

  const Vocabulary& vocabulary_;
  std::optional<Trie> symbols_;
  MergeTable table_;
  std::string prefix_;
  std::string suffix_;
  bool wants_unknown_;
  std::optional<TokenId> unknown_id_;
  bool fuse_unknown_;
  bool ignore_merges_;
  ByteTokens bytes_;
  std::vector<TokenId> char_ids_;  // For the Basic Multilingual Plane.
  std::vector<bool> is_merged_;    // By id.
  // Whether a merged token's text is always that of the characters that it covers.
  bool merges_follow_text_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<const Model>> MakeModel(const model_spec::Bpe& spec,
                                                       const Vocabulary& vocabulary) {
  std::optional<Trie> symbols;
  if (!spec.symbols.empty()) {
    std::vector<Trie::Entry> entries;
    entries.reserve(spec.symbols.size());
    for (const TokenId id : spec.symbols) entries.emplace_back(*vocabulary.TextOf(id), id);
    TF_ASSIGN_OR_RETURN(symbols, Trie::Build(std::move(entries)));
  }
  return std::make_unique<const Bpe>(spec, vocabulary, std::move(symbols));
}

}  // namespace tokenfeed
