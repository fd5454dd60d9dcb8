#include "core/chat/jinja/characters.h"

#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"

#include "core/base/work_context.h"
#include "core/text/code_point_map.h"
#include "core/text/tables/normalizer_rules.h"
#include "core/text/tables/python_strings.h"
#include "core/text/unicode.h"
#include "core/text/unicode_classes.h"
#include "core/text/utf8.h"

namespace tokenfeed::jinja {
namespace {

using Mapping = absl::flat_hash_map<char32_t, std::u32string_view>;

// The tables outlive the call that first needs them, so it is not charged for them.

Mapping MakeMapping(std::span<const char32_t> table) {
  const WorkContext::Scope outside(nullptr);
  Mapping mapping;
  unicode::ForEachMapping(table, [&](char32_t code, auto result) { mapping[code] = result; });
  return mapping;
}

CodePointMap<uint16_t> MakeTraits() {
  const WorkContext::Scope outside(nullptr);
  CodePointMap<uint16_t>::Builder traits;
  traits.AddBits(unicode::ClassRanges("L"), kAlpha);
  traits.AddBits(unicode::ClassRanges("Nd"), kDecimal);
  traits.AddBits(unicode::tables::kStrDigits, kDigit);
  traits.AddBits(unicode::tables::kStrNumerics, kNumeric);
  traits.AddBits(unicode::ClassRanges("Lowercase"), kLower);
  traits.AddBits(unicode::ClassRanges("Uppercase"), kUpper);
  traits.AddBits(unicode::ClassRanges("Cased"), kCased);
  traits.AddBits(unicode::ClassRanges("Case_Ignorable"), kCaseIgnorable);
  for (const std::string_view name : {"L", "M", "N", "P", "S"}) {
    traits.AddBits(unicode::ClassRanges(name), kPrintable);
  }
  traits[' '] |= kPrintable;
  return traits.Build();
}

}  // namespace

bool Has(uint16_t any_of, char32_t code) {
  static const CodePointMap<uint16_t> kTraits = MakeTraits();
  return (kTraits[code] & any_of) != 0;
}

bool IsSpace(char32_t code) {
  if (code < 0x80) return (code >= 0x09 && code <= 0x0D) || (code >= 0x1C && code <= 0x20);
  return unicode::Is(unicode::kWhitespace, code);
}

bool IsLineBreak(char32_t code) {
  return std::u32string_view(U"\n\v\f\r\x1C\x1D\x1E\x85\u2028\u2029").find(code) !=
         std::u32string_view::npos;
}

void AppendInCase(char32_t code, LetterCase letter_case, std::string& out) {
  if (code < 0x80) {
    const bool lower = letter_case == LetterCase::kLower;
    out += lower ? absl::ascii_tolower(code) : absl::ascii_toupper(code);
    return;
  }
  static const Mapping kToLower = MakeMapping(unicode::tables::kLowercase);
  static const Mapping kToUpper = MakeMapping(unicode::tables::kStrUpper);
  static const Mapping kToTitle = MakeMapping(unicode::tables::kStrTitle);
  const Mapping* mapping = letter_case == LetterCase::kLower ? &kToLower : &kToUpper;
  if (letter_case == LetterCase::kTitle && kToTitle.contains(code)) mapping = &kToTitle;
  const auto found = mapping->find(code);
  for (const char32_t mapped :
       found != mapping->end() ? found->second : std::u32string_view(&code, 1)) {
    utf8::Append(mapped, out);
  }
}

}  // namespace tokenfeed::jinja
