#include "tests/core/tokenizer/normalizers/normalized.h"

#include <cstring>
#include <numeric>

#include "core/text/utf8.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

Normalized ApplyPass(const Normalizer& pass, const Normalized& before, bool continues) {
  Buffer<char> output;
  Alignment alignment;
  Rewriter tracked(before.text, output, &alignment);
  EXPECT_OK(pass.Apply(tracked, continues));
  Normalized after{std::string(tracked.Finish())};
  Rewriter untracked(before.text, output, nullptr);
  EXPECT_OK(pass.Apply(untracked, continues));
  EXPECT_TRUE(untracked.Finish() == after.text);

  std::vector<int> byte_sources;
  size_t started = 0;
  for (const char byte : before.text) {
    if (!utf8::IsContinuation(byte)) ++started;
    byte_sources.push_back(before.sources[started - 1]);
  }
  for (size_t at = 0; at < after.text.size(); at += utf8::SizeOf(after.text[at])) {
    const int32_t source = alignment.SourceOf(static_cast<int32_t>(at));
    after.sources.push_back(source == Alignment::kBeforeText ? source : byte_sources.at(source));
  }
  return after;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Normalized& normalized) {
  return out << testing::PrintToString(normalized.text) << " from "
             << testing::PrintToString(normalized.sources);
}

Normalized Normalize(const Normalizers& passes, std::string_view text, bool continues) {
  Normalized result{std::string(text), std::vector<int>(utf8::CountChars(text))};
  std::iota(result.sources.begin(), result.sources.end(), 0);
  for (const auto& pass : passes) {
    if (!result.text.empty()) result = ApplyPass(*pass, result, continues);
  }
  return result;
}

Normalized Normalize(const NormalizerSpec& spec, std::string_view text) {
  return Normalize(Must(CompileNormalizers({&spec, 1})), text);
}

// Each node of the trie has a block of 256 units to itself, for its value and its children.
std::string MakeCharsmap(const std::map<std::string, std::string>& rules) {
  std::vector<uint32_t> units(512);
  units[0] = 256 << 10;
  std::string replacements;
  for (const auto& [key, replacement] : rules) {
    uint32_t slot = 0;
    for (const uint8_t byte : key) {
      slot ^= units[slot] >> 10 ^ byte;
      if (units[slot] != 0) continue;
      units[slot] = (slot ^ units.size()) << 10 | byte;
      units.resize(units.size() + 256);
    }
    units[slot] |= 0x100;
    units[slot ^ units[slot] >> 10] = 1U << 31 | replacements.size();
    replacements += replacement + '\0';
  }
  units.insert(units.begin(), units.size() * sizeof(uint32_t));
  return std::string(reinterpret_cast<const char*>(units.data()), units.size() * sizeof(uint32_t)) +
         replacements;
}

}  // namespace tokenfeed
