// Normalizers that replace each character without regard to its neighbours. For offsets, the whole
// replacement counts as coming from that character.

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/base/string_list.h"
#include "core/text/code_point_map.h"
#include "core/tokenizer/normalizers/normalizer.h"

namespace tokenfeed {

// A table of replacements for characters, while it is being built. A later rule overrides an
// earlier one.
struct CharRules {
  CharRules() { results.push_back({}); }

  void Set(char32_t code, std::string_view result);
  void Set(std::span<const unicode::CodeRange> ranges, std::string_view result);

  // What the rules so far make of these characters.
  std::string Map(std::u32string_view codes);

  CodePointMap<uint16_t>::Builder entries;  // Indices into `results`, or 0 for no change.
  StringList results;
};

// The rules of Lowercase for all but ASCII, which is quicker left to MakeAsciiLowercase.
CharRules NonAsciiLowercaseRules();
CharRules NmtRules();
CharRules StripAccentsRules();

// `rules` must leave the space and the ASCII small letters alone.
std::unique_ptr<const Normalizer> MakeCharMapper(CharRules rules);

std::unique_ptr<const Normalizer> MakeAsciiLowercase();
std::unique_ptr<const Normalizer> MakeByteLevelNormalizer();

}  // namespace tokenfeed
