#include "absl/strings/str_cat.h"

#include "core/base/pacing.h"
#include "core/tokenizer/pre_tokenizers/scanners/common_rules.h"
#include "core/tokenizer/pre_tokenizers/scanners/families.h"

namespace tokenfeed::scanners {
namespace {

// Caseless letters are both kUpper and kLower. So are marks, which are both kLetter and kOther too.
enum O200kClass { kUpper = kCommonCount, kLower, kSlash, kO200kCount };

uint32_t O200kClassesOf(char32_t code) {
  const uint32_t common = CommonClassesOf(code);
  if (unicode::Is(unicode::kUppercase, code)) return common | Bit(kUpper);
  if (unicode::Is(unicode::kLowercase, code)) return common | Bit(kLower);
  if (unicode::Is(unicode::kLetter | unicode::kMark, code)) {
    return common | Bit(kLetter) | Bit(kUpper) | Bit(kLower);
  }
  return code == '/' ? common | Bit(kSlash) : common;
}

// The end of a match of [upper]*[lower]+ at `at`, or `at` itself if there is none.
size_t EndingInLower(const Cursor& cursor, size_t at) {
  size_t end = at;
  for (; cursor.Has(at, Bit(kUpper)); at = cursor.Next(at)) {
    CheckpointNear(at);
    if (cursor.Has(at, Bit(kLower))) end = cursor.Next(at);
  }
  return cursor.Has(at, Bit(kLower)) ? cursor.Skip(at, Bit(kLower)) : end;
}

// The end of a match of the pattern's first two branches, without their contractions, or `at`
// itself if there is none.
size_t Letters(const Cursor& cursor, size_t at) {
  const uint32_t first = cursor.ClassesAt(at);
  const bool may_lead = (first & (Bit(kOther) | Bit(kWhite))) != 0 && (first & Bit(kNewline)) == 0;
  const size_t body = may_lead ? cursor.Next(at) : at;
  if (const size_t end = EndingInLower(cursor, body); end > body) return end;
  if (may_lead && (first & Bit(kLower))) return body;  // A mark can be a word by itself.
  const size_t end = cursor.Skip(body, Bit(kUpper));
  return end > body ? end : at;
}

struct O200kRules {
  static constexpr AtSeam kAtSeam = AtSeam::kSplits;

  int max_digits;
  bool contractions;

  static const CharClasses& Classes() {
    static const auto* const kClasses = new CharClasses(kO200kCount, O200kClassesOf);
    return *kClasses;
  }

  std::string Regex() const {
    const char* lead = R"([^\r\n\p{L}\p{N}]?)";
    const char* upper = R"([\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}])";
    const char* lower = R"([\p{Ll}\p{Lm}\p{Lo}\p{M}])";
    const char* ending = contractions ? "(?i:'s|'t|'re|'ve|'m|'ll|'d)?|" : "|";
    return absl::StrCat(lead, upper, "*", lower, "+", ending, lead, upper, "+", lower, "*", ending,
                        DigitsPattern(max_digits),
                        R"(| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+)");
  }

  size_t WordEnd(std::string_view text, size_t at) const {
    const Cursor cursor(Classes(), text);
    if (const size_t end = Letters(cursor, at); end > at) {
      return contractions ? cursor.Contraction(end, true) : end;
    }
    if (cursor.Has(at, Bit(kNumber))) return cursor.Skip(at, Bit(kNumber), max_digits);
    return cursor.SymbolsOrWhitespace(at, Bit(kNewline) | Bit(kSlash));
  }

  Marks Mark(ClassBlock block) const {
    Marks marks;
    MarkNumbers(block, max_digits, marks);
    const uint64_t after_blank = MarkLines(block, marks);

    // Here a mark is taken for a letter, which it is whenever it follows one.
    const uint64_t after_symbol = block.Follows(kOther) & ~block.Follows(kLetter);
    const uint64_t symbols =
        block.Is(kOther) & ~block.Is(kLetter) & ~after_symbol & ~block.Follows(kSpace);
    const uint64_t after_lone_symbol = SkipThrough(symbols, block.continuations(), marks);
    const uint64_t capitals = block.Is(kUpper) & ~block.Is(kLower) & block.Follows(kLower);
    marks.starts |=
        symbols | capitals | (block.Begins(kLetter) & ~after_blank & ~after_lone_symbol);
    marks.anchors |= symbols & ~block.Follows(kOther) & ~block.Is(kApostrophe);

    const uint64_t trailing_slashes = block.Is(kSlash) & block.Follows(kNewline);
    marks.anchors &= ~trailing_slashes;
    marks.hard |= trailing_slashes | (block.Begins(kLetter) & block.Is(kOther)) |
                  (capitals & block.Follows(kUpper)) |
                  (block.Is(kApostrophe) & block.Follows(kLetter) & block.Precedes(kLetter));
    return marks;
  }
};

}  // namespace

std::unique_ptr<const Scanner> RecognizeO200k(std::string_view regex) {
  for (int max_digits = 1; max_digits <= kMaxDigits; ++max_digits) {
    for (const bool contractions : {false, true}) {
      const O200kRules rules{max_digits, contractions};
      if (regex == rules.Regex()) return std::make_unique<const ScannerOf<O200kRules>>(rules);
    }
  }
  return nullptr;
}

}  // namespace tokenfeed::scanners
