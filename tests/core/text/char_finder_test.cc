#include "core/text/char_finder.h"

#include <random>
#include <string>
#include <vector>

#include "gtest/gtest.h"

namespace tokenfeed {
namespace {

TEST(CodePointMapTest, EqualsAPlainArray) {
  std::mt19937 random(1);
  std::vector<uint16_t> plain(unicode::kLastCode + 1);
  CodePointMap<uint16_t>::Builder builder;
  for (uint16_t value = 1; value < 200; ++value) {
    const char32_t first = random() % plain.size();
    const char32_t last = std::min<char32_t>(first + random() % 500, unicode::kLastCode);
    builder.AddBits({{{first, last}}}, value);
    for (char32_t code = first; code <= last; ++code) plain[code] |= value;
  }
  builder[unicode::kLastCode] = plain.back() = 7;
  const CodePointMap<uint16_t> map = builder.Build();
  std::vector<uint16_t> read;
  for (char32_t code = 0; code <= unicode::kLastCode; ++code) read.push_back(map[code]);
  EXPECT_TRUE(read == plain);
}

TEST(CharFinderTest, FindsMarkedCharactersOfEverySize) {
  CodePointMap<uint8_t>::Builder builder;
  for (const char32_t code : {U'b', U'é', U'中', U'😀'}) builder[code] = utf8::Encode(code).size();
  const CodePointMap<uint8_t> map = builder.Build();
  const std::string text = "abèé" + std::string(5000, 'c') + "丫中😁😀";
  CharFinder finder(text, map);
  std::string found;
  for (auto c = finder.Next(0); c; c = finder.Next(c.end)) {
    EXPECT_EQ(c.value, c.end - c.start);
    found += text.substr(c.start, c.end - c.start);
  }
  EXPECT_EQ(found, "bé中😀");
}

}  // namespace
}  // namespace tokenfeed
