#include "core/text/unicode.h"

#include "core/text/code_point_map.h"
#include "core/text/tables/properties.h"
#include "core/text/unicode_classes.h"

namespace tokenfeed::unicode {
namespace {

CodePointMap<uint16_t> BuildProperties() {
  CodePointMap<uint16_t>::Builder map;
  map.AddBits(ClassRanges("L"), kLetter);
  map.AddBits(ClassRanges("Lu"), kUppercase);
  map.AddBits(ClassRanges("Lt"), kUppercase);
  map.AddBits(ClassRanges("Ll"), kLowercase);
  map.AddBits(ClassRanges("M"), kMark);
  map.AddBits(ClassRanges("N"), kNumber);
  map.AddBits(ClassRanges("P"), kPunctuation);
  map.AddBits(ClassRanges("S"), kSymbol);
  map.AddBits(ClassRanges("White_Space"), kWhitespace);
  map.AddBits(tables::kWord, kWord);
  map.AddBits(tables::kNumeric, kNumeric);
  map.AddBits(tables::kBertPunctuation, kBertPunctuation);
  return map.Build();
}

CodePointMap<uint8_t> BuildScripts() {
  CodePointMap<uint8_t>::Builder map;
  map.Set(tables::kScripts);
  return map.Build();
}

}  // namespace

uint32_t PropertiesOf(char32_t code) {
  static const auto& properties = *new auto(BuildProperties());
  return properties[code];
}

uint8_t ScriptOf(char32_t code) {
  static const auto& scripts = *new auto(BuildScripts());
  return scripts[code];
}

}  // namespace tokenfeed::unicode
