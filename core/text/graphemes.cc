// The rules, with their numbers, are those of Unicode Standard Annex 29.

#include "core/text/graphemes.h"

#include <cstdint>

#include "core/base/pacing.h"
#include "core/text/code_point_map.h"
#include "core/text/tables/graphemes.h"
#include "core/text/utf8.h"

namespace tokenfeed::unicode {
namespace {

enum Trait : uint16_t {
  kControl = 1 << 0,
  kJoinsPrevious = 1 << 1,
  kJoinsNext = 1 << 2,
  kExtend = 1 << 3,
  kZeroWidthJoiner = 1 << 4,
  kPictographic = 1 << 5,
  kConsonant = 1 << 6,
  kConjunctExtend = 1 << 7,
  kLinker = 1 << 8,
  kLeadingJamo = 1 << 9,
  kVowelJamo = 1 << 10,
  kTrailingJamo = 1 << 11,
  kSyllable = 1 << 12,
  kTakesVowel = 1 << 13,
};

constexpr bool Has(uint16_t traits, uint16_t any_of) { return (traits & any_of) != 0; }

using Traits = CodePointMap<uint16_t>;

Traits BuildTraits() {
  // The table lasts forever, so the work that happens to need it first is not charged for it.
  const WorkContext::Scope outside(nullptr);
  Traits::Builder map;
  map.AddBits(tables::kControl, kControl);
  map['\r'] = map['\n'] = kControl;
  map.AddBits(tables::kExtend, kExtend | kJoinsPrevious);
  map[0x200D] = kZeroWidthJoiner | kJoinsPrevious;
  map.AddBits(tables::kSpacingMark, kJoinsPrevious);
  map.AddBits(tables::kPrepend, kJoinsNext);
  map.AddBits(tables::kPictographic, kPictographic);
  map.AddBits(tables::kConjunctConsonant, kConsonant);
  map.AddBits(tables::kConjunctExtend, kConjunctExtend);
  map.AddBits(tables::kConjunctLinker, kLinker);
  map.AddBits(tables::kLeadingJamo, kLeadingJamo);
  map.AddBits(tables::kVowelJamo, kVowelJamo | kTakesVowel);
  map.AddBits(tables::kTrailingJamo, kTrailingJamo);
  // Every 28th syllable has no trailing jamo.
  for (char32_t code = 0xAC00; code <= 0xD7A3; ++code) {
    map[code] = (code - 0xAC00) % 28 == 0 ? kSyllable | kTakesVowel : kSyllable;
  }
  return map.Build();
}

// Finds the boundaries in a text. Regional indicators are not paired (GB12, GB13), as that takes
// counting from the start of their run, and one is too long to share a short grapheme anyway.
class Boundaries {
 public:
  Boundaries(std::string_view text, const Traits& traits) : text_(text), traits_(traits) {}

  bool IsAt(size_t position) const {
    if (position == 0 || position == text_.size()) return true;
    const utf8::Char previous = utf8::CharBefore(text_, position);
    const char32_t next = utf8::CharAt(text_, position).code;
    const uint16_t left = traits_[previous.code];
    const uint16_t right = traits_[next];
    if (Has(left | right, kControl)) return previous.code != '\r' || next != '\n';  // GB3 to GB5.
    if (Has(right, kJoinsPrevious) || Has(left, kJoinsNext)) return false;          // GB9 to GB9b.
    if (Has(right, kConsonant)) {                                                   // GB9c.
      const Run run = RunBefore(position, kConjunctExtend | kLinker);
      return !Has(run.within, kLinker) || !Has(run.before, kConsonant);
    }
    if (Has(left, kZeroWidthJoiner) && Has(right, kPictographic)) {  // GB11.
      return !Has(RunBefore(position - previous.size, kExtend).before, kPictographic);
    }
    return !ContinuesSyllable(left, right);
  }

 private:
  struct Run {
    uint16_t within = 0;  // The traits of all its characters.
    uint16_t before = 0;  // Those of the character before it.
  };

  // GB6 to GB8.
  static bool ContinuesSyllable(uint16_t left, uint16_t right) {
    if (Has(left, kLeadingJamo)) return Has(right, kLeadingJamo | kVowelJamo | kSyllable);
    if (Has(right, kVowelJamo)) return Has(left, kTakesVowel);
    return Has(right, kTrailingJamo) && Has(left, kSyllable | kVowelJamo | kTrailingJamo);
  }

  // The longest run of characters, each with a trait of `any_of`, that ends at `position`.
  Run RunBefore(size_t position, uint16_t any_of) const {
    Run run;
    while (position > 0) {
      CheckpointNear(position);
      const utf8::Char c = utf8::CharBefore(text_, position);
      if (!Has(traits_[c.code], any_of)) return {run.within, traits_[c.code]};
      run.within |= traits_[c.code];
      position -= c.size;
    }
    return run;
  }

  std::string_view text_;
  const Traits& traits_;
};

const Traits& TheTraits() {
  static const Traits& traits = *new Traits(BuildTraits());
  return traits;
}

bool IsRegionalIndicator(char32_t code) { return code >= 0x1F1E6 && code <= 0x1F1FF; }

}  // namespace

bool IsGraphemeEdge(std::string_view text, size_t position) {
  if (!Boundaries(text, TheTraits()).IsAt(position)) return false;
  if (position == text.size() || !IsRegionalIndicator(utf8::CharAt(text, position).code))
    return true;
  bool is_paired = true;  // GB12 and GB13.
  for (; position > 0 && IsRegionalIndicator(utf8::CharBefore(text, position).code);
       position -= 4) {
    CheckpointNear(position);
    is_paired = !is_paired;
  }
  return is_paired;
}

Span ShortGraphemeAt(std::string_view text, size_t position) {
  const Boundaries boundaries(text, TheTraits());
  const Span character(position, position + utf8::SizeOf(text[position]));
  Span grapheme = character;
  while (grapheme.size() <= kMaxShortGrapheme && !boundaries.IsAt(grapheme.end)) {
    grapheme.end += utf8::SizeOf(text[grapheme.end]);
  }
  while (grapheme.size() <= kMaxShortGrapheme && !boundaries.IsAt(grapheme.start)) {
    grapheme.start = utf8::Floor(text, grapheme.start - 1);
  }
  return grapheme.size() <= kMaxShortGrapheme ? grapheme : character;
}

}  // namespace tokenfeed::unicode
