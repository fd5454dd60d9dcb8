#include "core/text/utf8.h"

#include "gtest/gtest.h"

namespace tokenfeed::utf8 {
namespace {

std::string Lossy(std::string_view bytes) {
  std::string text;
  AppendLossy(bytes, text);
  return text;
}

TEST(Utf8Test, CharactersOfEachSizeRoundTrip) {
  for (const char32_t code : {0x0, 0x7F, 0x80, 0x7FF, 0x800, 0xFFFF, 0x10000, 0x10FFFF}) {
    const std::string text = Encode(code);
    EXPECT_TRUE(IsValid(text));
    EXPECT_EQ(CharAt(text, 0).code, code);
    EXPECT_EQ(CharBefore(text, text.size()).size, text.size());
  }
}

TEST(Utf8Test, FindsBoundaries) {
  EXPECT_EQ(Floor("a語b", 3), 1);
  EXPECT_EQ(Ceil("a語b", 2), 4);
  EXPECT_EQ(CountChars("a語🙂"), 3);
}

TEST(Utf8Test, OverlongFormsAndSurrogatesAreInvalid) {
  for (const char* bad :
       {"\xC0\xAF", "\xE0\x9F\xBF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE8\xAA"}) {
    EXPECT_EQ(ValidPrefix(std::string("é") + bad), 2) << bad;
  }
}

TEST(Utf8Test, OnlyACharacterThatCanStillBeCompletedIsIncomplete) {
  EXPECT_EQ(IncompleteSuffix("a\xF0\x9F\x99"), 3);
  EXPECT_EQ(IncompleteSuffix("a\xE8"), 1);
  EXPECT_EQ(IncompleteSuffix("語"), 0);
  EXPECT_EQ(IncompleteSuffix("\xED\xA0"), 0);
}

TEST(Utf8Test, EachMaximalInvalidSequenceBecomesOneReplacement) {
  EXPECT_EQ(Lossy("a\xF0\x9F\x99z"), "a\uFFFDz");
  EXPECT_EQ(Lossy("\x80\xED\xA0"), "\uFFFD\uFFFD\uFFFD");
}

TEST(Utf8Test, ALongTextIsJudgedInPartsAsAWhole) {
  for (size_t start = (256 << 10) - 6; start < (256 << 10) + 2; ++start) {
    const std::string before(start, 'a');
    EXPECT_TRUE(utf8::IsValid(before + "🙂🙂a"));
    EXPECT_FALSE(utf8::IsValid(before + "🙂\x80\x80\x80\x80"));
    EXPECT_FALSE(utf8::IsValid(before + "\xF0\x9F\x99 and more"));
  }
}

}  // namespace
}  // namespace tokenfeed::utf8
