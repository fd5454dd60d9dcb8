#include "core/text/normal_forms.h"

#include <algorithm>
#include <span>
#include <utility>

#include "core/text/code_point_map.h"
#include "core/text/tables/normal_forms.h"

namespace tokenfeed::unicode {
namespace {

// Hangul syllables are in order of their leading, vowel and optional trailing jamo.
constexpr CodeRange kSyllables = {0xAC00, 0xD7A3};
constexpr CodeRange kLeads = {0x1100, 0x1112};
constexpr CodeRange kVowels = {0x1161, 0x1175};
constexpr CodeRange kTrails = {0x11A8, 0x11C2};
constexpr char32_t kPerVowel = 28;
constexpr char32_t kPerLead = 21 * kPerVowel;

// Maps each character of `table` (see ForEachMapping) to the index at which its result starts.
CodePointMap<uint16_t> IndexMappings(std::span<const char32_t> table) {
  CodePointMap<uint16_t>::Builder map;
  ForEachMapping(table,
                 [&](char32_t code, auto parts) { map[code] = parts.data() - table.data(); });
  return map.Build();
}

struct Data {
  CodePointMap<uint16_t> canonical = IndexMappings(tables::kCanonicalDecompositions);
  CodePointMap<uint16_t> compatible = IndexMappings(tables::kCompatibleDecompositions);
  CodePointMap<uint8_t> classes = [] {
    CodePointMap<uint8_t>::Builder map;
    map.Set(tables::kCombiningClasses);
    return map.Build();
  }();
  CodePointMap<uint8_t> composes_backward = [] {
    CodePointMap<uint8_t>::Builder map;
    for (const Composition& pair : tables::kCompositions) map[pair.second] = 1;
    map.Set(std::array{kVowels, kTrails}, 1);
    return map.Build();
  }();
};

const Data& GetData() {
  static const Data& data = *new Data;
  return data;
}

}  // namespace

uint8_t CombiningClass(char32_t code) { return GetData().classes[code]; }

void Decompose(char32_t code, Decomposition kind, std::u32string& parts) {
  const Data& data = GetData();
  if (kSyllables.Contains(code)) {
    const char32_t index = code - kSyllables.first;
    parts.push_back(kLeads.first + index / kPerLead);
    parts.push_back(kVowels.first + index % kPerLead / kPerVowel);
    if (index % kPerVowel != 0) parts.push_back(kTrails.first + index % kPerVowel - 1);
  } else if (kind == Decomposition::kCompatible && data.compatible[code] != 0) {
    parts += &tables::kCompatibleDecompositions[data.compatible[code]];
  } else if (data.canonical[code] != 0) {
    parts += &tables::kCanonicalDecompositions[data.canonical[code]];
  } else {
    parts.push_back(code);
  }
}

std::optional<char32_t> Compose(char32_t first, char32_t second) {
  if (!ComposesBackward(second)) return std::nullopt;
  if (kLeads.Contains(first) && kVowels.Contains(second)) {
    return kSyllables.first + (first - kLeads.first) * kPerLead +
           (second - kVowels.first) * kPerVowel;
  }
  if (kSyllables.Contains(first) && (first - kSyllables.first) % kPerVowel == 0 &&
      kTrails.Contains(second)) {
    return first + 1 + (second - kTrails.first);
  }
  const auto pair_of = [](const Composition& c) { return std::pair(c.first, c.second); };
  const std::pair wanted(first, second);
  const auto* found = std::ranges::lower_bound(tables::kCompositions, wanted, {}, pair_of);
  if (found == tables::kCompositions.end() || pair_of(*found) != wanted) return std::nullopt;
  return found->composite;
}

bool ComposesBackward(char32_t code) { return GetData().composes_backward[code] != 0; }

std::vector<char32_t> UnstableChars() {
  const Data& data = GetData();
  // The tables end with the CJK compatibility ideographs, which lie below this.
  constexpr char32_t kEnd = 0x30000;
  std::vector<char32_t> codes;
  for (char32_t code = 0; code < kEnd; ++code) {
    if ((data.canonical[code] | data.compatible[code] | data.classes[code] |
         data.composes_backward[code]) != 0 ||
        kSyllables.Contains(code)) {
      codes.push_back(code);
    }
  }
  return codes;
}

}  // namespace tokenfeed::unicode
