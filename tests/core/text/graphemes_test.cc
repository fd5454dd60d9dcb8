#include "core/text/graphemes.h"

#include <string>

#include "gtest/gtest.h"

#include "core/text/utf8.h"

namespace tokenfeed::unicode {
namespace {

// Puts a bar after each short grapheme, and after each character of a long one.
std::string Cut(std::string_view text) {
  std::string result;
  for (size_t at = 0; at < text.size(); at += utf8::SizeOf(text[at])) {
    const Span grapheme = ShortGraphemeAt(text, at);
    if (grapheme.end == at + utf8::SizeOf(text[at])) result += std::string(grapheme.In(text)) + '|';
  }
  return result;
}

TEST(GraphemesTest, MarksAndPrefixesJoinAllButControls) {
  EXPECT_EQ(Cut("ae\u0301\u0323z"), "a|e\u0301\u0323|z|");
  EXPECT_EQ(Cut("\u06001\u0600\n\u0301"), "\u06001|\u0600|\n|\u0301|");
  EXPECT_EQ(Cut("\r\r\n\n"), "\r|\r\n|\n|");
}

TEST(GraphemesTest, SixBytesFallApart) {
  EXPECT_EQ(Cut("é\u0301\u0323"), "é|\u0301|\u0323|");
  EXPECT_EQ(Cut("🇫🇷🇫"), "🇫|🇷|🇫|");
}

TEST(GraphemesTest, TheEndOfALongGraphemeIsNoShortOne) {
  EXPECT_EQ(Cut("x\u200D™\u0301"), "x\u200D|™\u0301|");
  EXPECT_EQ(Cut("©\u200D™\u0301"), "©|\u200D|™|\u0301|");
  EXPECT_EQ(Cut("कक\u0301"), "क|क\u0301|");
  EXPECT_EQ(Cut("क\u094Dक\u0301"), "क|\u094D|क|\u0301|");
  EXPECT_EQ(Cut("각\u1161\u0301"), "각|\u1161\u0301|");
  EXPECT_EQ(Cut("가\u1161\u0301"), "가|\u1161|\u0301|");
}

}  // namespace
}  // namespace tokenfeed::unicode
