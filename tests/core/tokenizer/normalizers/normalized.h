// Running normalizers in tests. The expected texts and sources there are the reference's.

#pragma once

#include <map>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "core/tokenizer/normalizers/normalizer.h"

namespace tokenfeed {

struct Normalized {
  std::string text;
  // For each character, the index of the original one that it came from, or kBeforeText.
  std::vector<int> sources;

  friend bool operator==(const Normalized&, const Normalized&) = default;
  friend std::ostream& operator<<(std::ostream& out, const Normalized& normalized);
};

// Also checks that the text is the same when sources are not tracked.
Normalized Normalize(const Normalizers& passes, std::string_view text, bool continues = false);
Normalized Normalize(const NormalizerSpec& spec, std::string_view text);

// The bytes of a charsmap with these keys and replacements.
std::string MakeCharsmap(const std::map<std::string, std::string>& rules);

}  // namespace tokenfeed
