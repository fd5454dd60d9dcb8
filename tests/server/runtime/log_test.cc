#include "server/runtime/log.h"

#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "core/text/utf8.h"

namespace tokenfeed::server {
namespace {

TEST(OneLine, KeepsPrintableText) {
  EXPECT_EQ(OneLine(""), "");
  EXPECT_EQ(OneLine("a \"b\" \\ ~\u00A0é語😀"), "a \"b\" \\ ~\u00A0é語😀");
}

TEST(OneLine, EscapesControlCharactersAndLineBreaks) {
  EXPECT_EQ(OneLine(std::string("\0\t\r\n\x1B[m\x7F", 8)), R"(\x00\x09\x0d\x0a\x1b[m\x7f)");
  EXPECT_EQ(OneLine("\u0085\u009F\u2028\u2029"), R"(\xc2\x85\xc2\x9f\xe2\x80\xa8\xe2\x80\xa9)");
}

TEST(OneLine, EscapesInvalidUtf8AndKeepsWhatFollows) {
  EXPECT_EQ(OneLine("\x9Bx\xC0\x8Ay\xED\xA0\x80z\xE8é\xF0\x9F"),
            R"(\x9bx\xc0\x8ay\xed\xa0\x80z\xe8é\xf0\x9f)");
}

TEST(OneLine, CutsALongMessageBetweenCharacters) {
  const std::string longest(kMaxLogMessageBytes, 'a');
  EXPECT_EQ(OneLine(longest), longest);
  for (size_t kept = kMaxLogMessageBytes - 7; kept <= kMaxLogMessageBytes; ++kept) {
    const std::string line = OneLine(longest.substr(0, kept) + "😀\n😀");
    EXPECT_LE(line.size(), kMaxLogMessageBytes);
    EXPECT_THAT(line, testing::EndsWith("..."));
    EXPECT_TRUE(utf8::IsValid(line));
  }
}

}  // namespace
}  // namespace tokenfeed::server
