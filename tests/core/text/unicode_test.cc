#include "core/text/unicode.h"

#include "gtest/gtest.h"

#include "core/text/table_types.h"

namespace tokenfeed::unicode {
namespace {

int Count(Property property) {
  int count = 0;
  for (char32_t code = 0; code <= kLastCode; ++code) count += Is(property, code) ? 1 : 0;
  return count;
}

TEST(UnicodeTest, KnowsAscii) {
  EXPECT_EQ(PropertiesOf('A'), kLetter | kUppercase | kWord);
  EXPECT_EQ(PropertiesOf('z'), kLetter | kLowercase | kWord);
  EXPECT_EQ(PropertiesOf('7'), kNumber | kNumeric | kWord);
  EXPECT_EQ(PropertiesOf('_'), kPunctuation | kBertPunctuation | kWord);
  EXPECT_EQ(PropertiesOf('$'), kSymbol | kBertPunctuation);
  EXPECT_EQ(PropertiesOf('\v'), kWhitespace);
  EXPECT_EQ(PropertiesOf(0x1F), 0);
}

TEST(UnicodeTest, PatternPropertiesAreThoseOfUnicode16) {
  EXPECT_EQ(Count(kLetter), 141'028);
  EXPECT_EQ(Count(kWhitespace), 25);
  EXPECT_TRUE(Is(kUppercase, U'ǅ'));
  EXPECT_TRUE(Is(kMark, 0x897));
  EXPECT_EQ(PropertiesOf(kLastCode), 0);
}

TEST(UnicodeTest, OtherPropertiesHaveVersionsOfTheirOwn) {
  EXPECT_EQ(PropertiesOf(0x11DE0), kNumeric);                   // New in 17.
  EXPECT_EQ(PropertiesOf(0x166D), kSymbol | kBertPunctuation);  // Punctuation until 12.
  EXPECT_EQ(PropertiesOf(0x2E43), kPunctuation);                // New in 9.
}

TEST(UnicodeTest, WordsHoldJoinersButNoSuperscripts) {
  EXPECT_TRUE(Is(kWord, 0x200D));
  EXPECT_FALSE(Is(kWord, U'²'));
}

TEST(UnicodeTest, TellsScriptsApart) {
  EXPECT_EQ(ScriptOf('a'), ScriptOf(U'É'));
  EXPECT_NE(ScriptOf('a'), ScriptOf(U'я'));
  EXPECT_NE(ScriptOf('a'), ScriptOf('1'));
  EXPECT_NE(ScriptOf('\t'), kAnyScript);
  for (const char32_t kana : {U'あ', U'ア', U'ー'}) EXPECT_EQ(ScriptOf(kana), ScriptOf(U'中'));
  EXPECT_EQ(ScriptOf(' '), kAnyScript);
  EXPECT_EQ(ScriptOf(0x378), kAnyScript);
}

}  // namespace
}  // namespace tokenfeed::unicode
