#include "core/text/unicode.h"

#include <algorithm>
#include <iterator>

#include "core/text/code_point_map.h"
#include "core/text/tables/properties.h"
#include "core/text/unicode_classes.h"

namespace tokenfeed::unicode {
namespace {

CodePointMap<uint16_t> BuildProperties() {
  CodePointMap<uint16_t>::Builder map;
  for (uint32_t bit = kLetter; bit <= kBertPunctuation; bit <<= 1) {
    map.AddBits(RangesOf(static_cast<Property>(bit)), bit);
  }
  return map.Build();
}

CodePointMap<uint8_t> BuildScripts() {
  CodePointMap<uint8_t>::Builder map;
  map.Set(tables::kScripts);
  return map.Build();
}

}  // namespace

std::vector<CodeRange> RangesOf(Property property) {
  switch (property) {
    case kLetter:
      return ClassRanges("L");
    case kUppercase: {
      std::vector<CodeRange> ranges = ClassRanges("Lu");
      std::ranges::copy(ClassRanges("Lt"), std::back_inserter(ranges));
      return ranges;
    }
    case kLowercase:
      return ClassRanges("Ll");
    case kMark:
      return ClassRanges("M");
    case kNumber:
      return ClassRanges("N");
    case kPunctuation:
      return ClassRanges("P");
    case kSymbol:
      return ClassRanges("S");
    case kWhitespace:
      return ClassRanges("White_Space");
    case kWord:
      return {tables::kWord.begin(), tables::kWord.end()};
    case kNumeric:
      return {tables::kNumeric.begin(), tables::kNumeric.end()};
    case kBertPunctuation:
      break;
  }
  return {tables::kBertPunctuation.begin(), tables::kBertPunctuation.end()};
}

uint32_t PropertiesOf(char32_t code) {
  static const auto& properties = *new auto(BuildProperties());
  return properties[code];
}

uint8_t ScriptOf(char32_t code) {
  static const auto& scripts = *new auto(BuildScripts());
  return scripts[code];
}

}  // namespace tokenfeed::unicode
