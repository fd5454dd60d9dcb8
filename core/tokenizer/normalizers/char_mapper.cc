#include "core/tokenizer/normalizers/char_mapper.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/pacing.h"
#include "core/text/byte_alphabet.h"
#include "core/text/byte_finder.h"
#include "core/text/char_finder.h"
#include "core/text/tables/normalizer_rules.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

class CharMapper final : public Normalizer {
 public:
  explicit CharMapper(CharRules rules)
      : entries_(rules.entries.Build()), results_(std::move(rules.results)) {}

  absl::Status Apply(Rewriter& text, bool /*continues*/) const override {
    CharFinder finder(text.input(), entries_);
    for (auto c = finder.Next(0); c; c = finder.Next(c.end)) {
      text.Replace(c.start, c.end, results_[c.value], c.start);
    }
    return absl::OkStatus();
  }

  bool KeepsSeams() const override { return true; }

 private:
  CodePointMap<uint16_t> entries_;
  StringList results_;
};

class AsciiLowercase final : public Normalizer {
 public:
  absl::Status Apply(Rewriter& text, bool /*continues*/) const override {
    static constexpr ByteSet kCapitals = ByteSet::Range('A', 'Z');
    const size_t size = text.input().size();
    const size_t first = ByteFinder(text.input(), kCapitals).Next(0);
    if (first == size) return absl::OkStatus();
    char* const copy = text.Overwrite(first, size);
    ForEachPart(size - first, [&](size_t start, size_t end) {
      std::span<char> rest(copy + start, copy + end);
      // A loop of fixed length becomes vector code even at -O2.
      for (; rest.size() >= kStride; rest = rest.subspan(kStride)) Lower(rest.first<kStride>());
      Lower(rest);
    });
    return absl::OkStatus();
  }

  bool KeepsSeams() const override { return true; }

 private:
  static constexpr size_t kStride = 16;

  static void Lower(auto bytes) {
    for (char& byte : bytes) byte |= static_cast<uint8_t>(byte - 'A') < 26 ? 0x20 : 0;
  }
};

class ByteLevelNormalizer final : public Normalizer {
 public:
  ByteLevelNormalizer() {
    for (int byte = 0; byte < 256; ++byte) {
      spellings_.push_back(utf8::Encode(byte_alphabet::CharOf(byte)));
      if (spellings_[byte].size() > 1) changing_.Add(byte);
    }
  }

  absl::Status Apply(Rewriter& text, bool /*continues*/) const override {
    const std::string_view input = text.input();
    ByteFinder finder(input, changing_);
    for (uint32_t at = finder.Next(0); at < input.size(); at = finder.Next(at + 1)) {
      text.Replace(at, at + 1, spellings_[static_cast<uint8_t>(input[at])], at);
    }
    return absl::OkStatus();
  }

  bool KeepsSeams() const override { return false; }

 private:
  StringList spellings_;
  ByteSet changing_;
};

}  // namespace

void CharRules::Set(char32_t code, std::string_view result) {
  Set(std::array{unicode::CodeRange{code, code}}, result);
}

void CharRules::Set(std::span<const unicode::CodeRange> ranges, std::string_view result) {
  entries.Set(ranges, results.size());
  results.push_back(result);
}

std::string CharRules::Map(std::u32string_view codes) {
  std::string text;
  for (const char32_t code : codes) {
    if (const uint16_t entry = entries[code]; entry != 0) {
      text += results[entry];
    } else {
      utf8::Append(code, text);
    }
  }
  return text;
}

CharRules NonAsciiLowercaseRules() {
  CharRules rules;
  unicode::ForEachMapping(unicode::tables::kLowercase, [&](char32_t capital, auto small) {
    if (capital >= 0x80) rules.Set(capital, rules.Map(small));
  });
  return rules;
}

CharRules NmtRules() {
  CharRules rules;
  rules.Set({{{0x01, 0x08}, {0x0B, 0x0B}, {0x0E, 0x1F}}}, "");
  for (const char32_t code : {0x7F, 0x8F, 0x9F}) rules.Set(code, "");
  rules.Set({{{0x09, 0x0A}, {0x0C, 0x0D}, {0x200B, 0x200F}, {0x2028, 0x2029}}}, " ");
  for (const char32_t code : {0x1680, 0x2581, 0xFEFF, 0xFFFD}) rules.Set(code, " ");
  return rules;
}

CharRules StripAccentsRules() {
  CharRules rules;
  rules.Set(unicode::tables::kMarks, "");
  return rules;
}

std::unique_ptr<const Normalizer> MakeCharMapper(CharRules rules) {
  return std::make_unique<CharMapper>(std::move(rules));
}

std::unique_ptr<const Normalizer> MakeAsciiLowercase() {
  return std::make_unique<AsciiLowercase>();
}

std::unique_ptr<const Normalizer> MakeByteLevelNormalizer() {
  return std::make_unique<ByteLevelNormalizer>();
}

}  // namespace tokenfeed
