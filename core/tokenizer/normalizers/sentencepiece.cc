#include "core/tokenizer/normalizers/sentencepiece.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/trie.h"
#include "core/text/utf8.h"
#include "core/tokenizer/normalizers/charsmap.h"

namespace tokenfeed {
namespace {

using DummySpace = normalizer_spec::SentencePiece::DummySpace;

class Rules final : public Normalizer {
 public:
  Rules(const normalizer_spec::SentencePiece& spec, Charsmap charsmap, Trie kept)
      : charsmap_(std::move(charsmap)),
        kept_(std::move(kept)),
        dummy_space_(spec.dummy_space),
        squeezes_(spec.remove_extra_whitespaces) {
    for (uint8_t first = 0; first < 0x80; ++first) {
      if (charsmap_.LongestPrefix(utf8::Encode(first))) continue;
      for (int second = 0; second < 256; ++second) {
        stays_[PairOf(first, second)] = !charsmap_.HasKeyStartingWith(first, second);
      }
    }
    for (const std::string& text : spec.kept) {
      if (text.size() > 1) stays_[PairOf(text[0], text[1])] = false;
    }
    if (squeezes_) stays_[PairOf(' ', ' ')] = false;
  }

  absl::Status Apply(Rewriter& text, bool /*continues*/) const override {
    const std::string_view input = text.input();
    uint32_t at = 0;
    const auto next = [&] {
      Checkpoint();
      return RuleAt(input.substr(at));
    };
    while (squeezes_ && at < input.size() && next().replacement == " ") at += next().size;
    if (at > 0) text.Erase(0, at);
    if (at == input.size()) return absl::OkStatus();

    if (dummy_space_ == DummySpace::kBefore) text.Replace(at, at, " ", at);
    for (bool after_space = true; at < input.size();) {
      const uint32_t end = after_space && input[at] == ' ' ? at : EndOfPlain(input, at);
      if (end > at) after_space = input[end - 1] == ' ';
      at = end;
      auto [size, result] = next();
      if (squeezes_ && after_space) {
        result.remove_prefix(std::min(result.find_first_not_of(' '), result.size()));
      }
      if (!result.empty()) after_space = result.back() == ' ';
      if (result.data() != &input[at] || result.size() != size)
        text.Replace(at, at + size, result, at);
      at += size;
    }
    if (dummy_space_ == DummySpace::kAfter) text.Replace(at, at, " ", at - 1);
    return absl::OkStatus();
  }

  bool KeepsSeams() const override { return false; }

 private:
  static size_t PairOf(uint8_t first, uint8_t second) { return size_t{second} << 8 | first; }

  // Skips ASCII that needs no look at the rules, but never the text's last byte, nor so far that a
  // checkpoint would be late.
  uint32_t EndOfPlain(std::string_view text, size_t at) const {
    const size_t limit = std::min(text.size() - 1, at + kPartSize);
    while (at < limit && stays_[PairOf(text[at], text[at + 1])]) ++at;
    return at;
  }

  // Text that stays as it is replaces itself.
  Charsmap::Match RuleAt(std::string_view text) const {
    size_t size = kept_.LongestPrefix(text).size;
    if (size == 0) {
      if (const auto match = charsmap_.LongestPrefix(text)) return *match;
      size = utf8::SizeOf(text[0]);
    }
    return {size, text.substr(0, size)};
  }

  Charsmap charsmap_;
  Trie kept_;
  DummySpace dummy_space_;
  bool squeezes_;
  // For each two bytes, whether the first is a character that stays as it is before the second.
  std::array<bool, 1 << 16> stays_{};
};

class Trim final : public Normalizer {
 public:
  explicit Trim(DummySpace dummy_space) : spared_(dummy_space == DummySpace::kAfter ? 1 : 0) {}

  // SentencePiece trims after it has marked spaces, so a mark in the text goes too.
  absl::Status Apply(Rewriter& text, bool /*continues*/) const override {
    const size_t end = text.input().size() - spared_;
    std::string_view kept = text.input().substr(0, end);
    while (kept.ends_with(' ') || kept.ends_with(kSentencePieceSpace)) {
      CheckpointNear(kept.size());
      kept.remove_suffix(utf8::CharBefore(kept, kept.size()).size);
    }
    if (kept.size() < end) text.Erase(kept.size(), end);
    return absl::OkStatus();
  }

  bool KeepsSeams() const override { return false; }

 private:
  size_t spared_;  // Bytes at the end.
};

}  // namespace

absl::StatusOr<std::unique_ptr<const Normalizer>> MakeSentencePieceRules(
    const normalizer_spec::SentencePiece& spec) {
  TF_ASSIGN_OR_RETURN(Charsmap charsmap, Charsmap::Parse(spec.charsmap));
  std::vector<Trie::Entry> entries;
  entries.reserve(spec.kept.size());
  for (const std::string& text : spec.kept) entries.emplace_back(text, 0);
  TF_ASSIGN_OR_RETURN(Trie kept, Trie::Build(std::move(entries)));
  return std::make_unique<const Rules>(spec, std::move(charsmap), std::move(kept));
}

std::unique_ptr<const Normalizer> MakeSentencePieceTrim(
    const normalizer_spec::SentencePiece& spec) {
  return std::make_unique<const Trim>(spec.dummy_space);
}

}  // namespace tokenfeed
