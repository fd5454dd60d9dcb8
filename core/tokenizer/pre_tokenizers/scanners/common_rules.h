// The parts that the families of split patterns share, each in scalar form and as bit algebra.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/base/pacing.h"
#include "core/text/char_classes.h"
#include "core/text/unicode.h"
#include "core/text/utf8.h"
#include "core/tokenizer/pre_tokenizers/scanners/scanner.h"

namespace tokenfeed::scanners {

// Every character is in at least one of the first four classes. A family of patterns that needs
// more classes numbers them from kCommonCount.
enum CommonClass {
  kLetter,
  kNumber,
  kWhite,
  kOther,
  kSpace,    // U+0020 alone.
  kNewline,  // CR and LF.
  kApostrophe,
  kCommonCount,
};

constexpr uint32_t Bit(int c) { return 1U << c; }

// A character's common classes, where letters are \p{L}, numbers \p{N} and white space \s.
inline uint32_t CommonClassesOf(char32_t code) {
  if (unicode::Is(unicode::kLetter, code)) return Bit(kLetter);
  if (unicode::Is(unicode::kNumber, code)) return Bit(kNumber);
  if (code == ' ') return Bit(kWhite) | Bit(kSpace);
  if (code == '\r' || code == '\n') return Bit(kWhite) | Bit(kNewline);
  if (unicode::Is(unicode::kWhitespace, code)) return Bit(kWhite);
  return code == '\'' ? Bit(kOther) | Bit(kApostrophe) : Bit(kOther);
}

inline const CharClasses& CommonClasses() {
  static const auto* const kClasses = new CharClasses(kCommonCount, CommonClassesOf);
  return *kClasses;
}

// Scalar steps through a text. Each takes a position and returns the one after what it matched.
class Cursor {
 public:
  Cursor(const CharClasses& classes, std::string_view text) : classes_(classes), text_(text) {}

  // The classes of the character at `at`; none at the end.
  uint32_t ClassesAt(size_t at) const {
    return at < text_.size() ? classes_.Of(utf8::CharAt(text_, at).code) : 0;
  }
  bool Has(size_t at, uint32_t any_of) const { return (ClassesAt(at) & any_of) != 0; }

  size_t Next(size_t at) const { return at + utf8::SizeOf(text_[at]); }

  // Up to `limit` characters of the classes `any_of`.
  size_t Skip(size_t at, uint32_t any_of, size_t limit = SIZE_MAX) const {
    for (; limit > 0 && Has(at, any_of); --limit) {
      CheckpointNear(at);
      at = Next(at);
    }
    return at;
  }

  // 's|'t|'re|'ve|'m|'ll|'d, or nothing.
  size_t Contraction(size_t at, bool ignore_case) const {
    if (at >= text_.size() || text_[at] != '\'') return at;
    const auto letter = [&](size_t i) {
      return at + i < text_.size() ? text_[at + i] | (ignore_case ? 0x20 : 0) : 0;
    };
    switch (letter(1)) {
      case 's':
      case 't':
      case 'm':
      case 'd':
        return at + 2;
      case 'r':
      case 'v':
        return letter(2) == 'e' ? at + 3 : at;
      case 'l':
        return letter(2) == 'l' ? at + 3 : at;
      default:  // The long s folds to s.
        return ignore_case && text_.substr(at + 1).starts_with("ſ") ? at + 3 : at;
    }
  }

  // \s+(?!\S)|\s+
  size_t Whitespace(size_t at) const {
    const size_t end = Skip(at, Bit(kWhite));
    const size_t last = utf8::Floor(text_, end - 1);
    return end < text_.size() && last > at ? last : end;
  }

  //  ?[other]+[tail]*|\s*[\r\n]+|\s+(?!\S)|\s+
  size_t SymbolsOrWhitespace(size_t at, uint32_t tail) const {
    const size_t symbols = text_[at] == ' ' ? at + 1 : at;
    if (Has(symbols, Bit(kOther))) return Skip(Skip(symbols, Bit(kOther)), tail);
    for (size_t end = Skip(at, Bit(kWhite)); end > at; --end) {
      CheckpointNear(end);
      if (text_[end - 1] == '\r' || text_[end - 1] == '\n') return end;
    }
    return Whitespace(at);
  }

 private:
  const CharClasses& classes_;
  std::string_view text_;
};

inline uint64_t Visible(ClassBlock block) {
  return block.Is(kLetter) | block.Is(kNumber) | block.Is(kOther);
}

inline uint64_t PrecedesVisible(ClassBlock block) {
  return block.Precedes(kLetter) | block.Precedes(kNumber) | block.Precedes(kOther);
}

// For each bit of `from`, the first byte after it that is not in `through`, which must share no bit
// with `from`. One that would lie in the next block makes a hard case instead.
inline uint64_t SkipThrough(uint64_t from, uint64_t through, Marks& marks) {
  uint64_t sum = 0;
  const uint64_t carry = __builtin_add_overflow(from << 1, through, &sum) ? ~uint64_t{0} : 0;
  marks.hard |= (from | carry) & uint64_t{1} << 63;
  return sum & ~through;
}

// \p{N}{1,max_digits}
inline void MarkNumbers(ClassBlock block, int max_digits, Marks& marks) {
  marks.anchors |= block.Begins(kNumber);
  if (max_digits == 1) {
    marks.starts |= block.Is(kNumber) & ~block.continuations();
    return;
  }
  uint64_t too_long = block.Is(kNumber);
  for (int distance = 1; distance <= max_digits; ++distance) {
    too_long &= block.Follows(kNumber, distance);
  }
  marks.hard |= too_long;
}

// Marks the words of white space, as Cursor::SymbolsOrWhitespace finds them. Returns the bytes that
// follow a blank, which is white space other than a newline. A blank can be the first character of
// the word after it.
inline uint64_t MarkLines(ClassBlock block, Marks& marks) {
  const uint64_t blank = block.Is(kWhite) & ~block.Is(kNewline);
  const uint64_t after_blank = block.Follows(kWhite) & ~block.Follows(kNewline);
  marks.anchors |= (blank & ~block.Follows(kWhite)) | (Visible(block) & block.Follows(kNewline));
  marks.starts |= blank & (block.Follows(kNewline) | PrecedesVisible(block));
  // Newlines after a symbol belong to it.
  const uint64_t after_symbol = block.Follows(kOther) & ~block.Follows(kLetter);
  marks.starts |= block.Begins(kWhite) & ~after_symbol;
  marks.hard |= (block.Is(kNewline) & after_blank) | (blank & block.continuations());
  return after_blank;
}

}  // namespace tokenfeed::scanners
