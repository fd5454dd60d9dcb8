#include "absl/strings/str_cat.h"

#include "core/tokenizer/pre_tokenizers/scanners/common_rules.h"
#include "core/tokenizer/pre_tokenizers/scanners/families.h"

namespace tokenfeed::scanners {
namespace {

struct Cl100kRules {
  static constexpr AtSeam kAtSeam = AtSeam::kSplits;

  int max_digits;
  // Whether white space at the end of the text is one word, newlines or not.
  bool whole_ending;

  static const CharClasses& Classes() { return CommonClasses(); }

  std::string Regex() const {
    return absl::StrCat(R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|)",
                        DigitsPattern(max_digits), R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|)",
                        whole_ending ? R"(\s+\z|)" : "", R"(\s*[\r\n]+|\s+(?!\S)|\s+)");
  }

  size_t WordEnd(std::string_view text, size_t at) const {
    const Cursor cursor(Classes(), text);
    if (const size_t end = cursor.Contraction(at, true); end > at) return end;
    const uint32_t first = cursor.ClassesAt(at);
    if (first & Bit(kNumber)) return cursor.Skip(at, Bit(kNumber), max_digits);
    const size_t body = (first & (Bit(kLetter) | Bit(kNewline))) ? at : cursor.Next(at);
    if (cursor.Has(body, Bit(kLetter))) return cursor.Skip(body, Bit(kLetter));
    if (whole_ending && cursor.Skip(at, Bit(kWhite)) == text.size()) return text.size();
    return cursor.SymbolsOrWhitespace(at, Bit(kNewline));
  }

  Marks Mark(ClassBlock block) const {
    Marks marks;
    MarkNumbers(block, max_digits, marks);
    const uint64_t after_blank = MarkLines(block, marks);
    const uint64_t symbols = block.Begins(kOther) & ~block.Follows(kSpace);
    const uint64_t after_lone_symbol = SkipThrough(symbols, block.continuations(), marks);
    marks.anchors |= symbols;
    marks.starts |= block.Begins(kLetter) & ~after_blank & ~after_lone_symbol;
    marks.hard |= symbols & block.Is(kApostrophe) & block.Precedes(kLetter);
    if (whole_ending) {
      marks.hard |= block.Is(kWhite) & ~block.Precedes(kWhite) & ~PrecedesVisible(block);
    }
    return marks;
  }
};

}  // namespace

std::unique_ptr<const Scanner> RecognizeCl100k(std::string_view regex) {
  for (int max_digits = 1; max_digits <= kMaxDigits; ++max_digits) {
    for (const bool whole_ending : {false, true}) {
      const Cl100kRules rules{max_digits, whole_ending};
      if (regex == rules.Regex()) return std::make_unique<const ScannerOf<Cl100kRules>>(rules);
    }
  }
  return nullptr;
}

}  // namespace tokenfeed::scanners
