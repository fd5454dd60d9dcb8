#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

#include "core/tokenizer/pre_tokenizers/scanners/common_rules.h"
#include "core/tokenizer/pre_tokenizers/scanners/families.h"

namespace tokenfeed::scanners {
namespace {

constexpr std::string_view kDeepSeekPattern =
    R"([!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+)"
    R"(| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";

// Here kLetter includes marks, and kOther is punctuation and symbols. kStray is all the rest but
// white space, such as digits and control characters. The pattern matches a stray character only as
// the optional one before a run of letters.
constexpr int kStray = kNumber;
enum DeepSeekClass { kAsciiLetter = kCommonCount, kDeepSeekCount };

uint32_t DeepSeekClassesOf(char32_t code) {
  if (code < 0x80 && absl::ascii_isalpha(code)) return Bit(kLetter) | Bit(kAsciiLetter);
  if (unicode::Is(unicode::kLetter | unicode::kMark, code)) return Bit(kLetter);
  if (unicode::Is(unicode::kPunctuation | unicode::kSymbol, code)) return Bit(kOther);
  return unicode::Is(unicode::kWhitespace, code) ? CommonClassesOf(code) : Bit(kStray);
}

struct DeepSeekRules {
  static constexpr AtSeam kAtSeam = AtSeam::kSplits;

  static const CharClasses& Classes() {
    static const auto* const kClasses = new CharClasses(kDeepSeekCount, DeepSeekClassesOf);
    return *kClasses;
  }

  static size_t WordEnd(std::string_view text, size_t at) {
    const Cursor cursor(Classes(), text);
    const uint32_t first = cursor.ClassesAt(at);
    const size_t second = cursor.Next(at);
    if (absl::ascii_ispunct(text[at]) && cursor.Has(second, Bit(kAsciiLetter))) {
      return cursor.Skip(second, Bit(kAsciiLetter));
    }
    const bool may_lead = (first & (Bit(kNewline) | Bit(kOther))) == 0;
    if ((first & Bit(kLetter)) || (may_lead && cursor.Has(second, Bit(kLetter)))) {
      return cursor.Skip(second, Bit(kLetter));
    }
    if (first & Bit(kStray)) {
      const size_t end = cursor.Skip(second, Bit(kStray));
      return cursor.Has(end, Bit(kLetter)) ? utf8::Floor(text, end - 1) : end;
    }
    return cursor.SymbolsOrWhitespace(at, Bit(kNewline));
  }

  static Marks Mark(ClassBlock block) {
    Marks marks{.hard = block.Is(kStray)};
    const uint64_t after_blank = MarkLines(block, marks);
    const uint64_t symbols = block.Begins(kOther) & ~block.Follows(kSpace);
    const uint64_t leads = symbols & block.Precedes(kAsciiLetter);
    marks.anchors |= symbols;
    marks.starts |= block.Begins(kLetter) & ~after_blank & ~(leads << 1);
    marks.starts |= SkipThrough(leads, block.Is(kAsciiLetter), marks) & block.Is(kLetter);
    return marks;
  }
};

}  // namespace

std::unique_ptr<const Scanner> RecognizeDeepSeek(std::string_view regex) {
  // The published pattern holds its newlines unescaped.
  const std::string escaped = absl::StrReplaceAll(std::string(regex), {{"\r\n", R"(\r\n)"}});
  if (escaped != kDeepSeekPattern) return nullptr;
  return std::make_unique<const ScannerOf<DeepSeekRules>>(DeepSeekRules{});
}

}  // namespace tokenfeed::scanners
