#include "core/chunking/breaks.h"

#include <gmock/gmock.h>

#include <string>

namespace tokenfeed::chunking {
namespace {

// What comes before the best break of a text that is too long by its last byte.
std::string Before(std::string_view text) {
  return std::string(text.substr(0, LastStrongestBreak(text, 0, text.size() - 1).value_or(0)));
}

TEST(Breaks, AStrongerKindWinsOverALaterOne) {
  EXPECT_EQ(Before("a\r\n \r\nb\nc. d e"), "a");
  EXPECT_EQ(Before("a\r\nb\r\nc. d e"), "a\r\nb");
  EXPECT_EQ(Before("One. Two! Three four"), "One. Two!");
  EXPECT_EQ(Before("one two three"), "one two");
  EXPECT_EQ(Before("was 10\u00A0km"), "was");
  EXPECT_EQ(Before("abc"), "ab");
}

TEST(Breaks, SentencesEndInOtherScripts) {
  EXPECT_EQ(Before("你好。我们，走吧"), "你好。");
  EXPECT_EQ(Before("「はい。」そう、です"), "「はい。」");
  EXPECT_EQ(Before("はい．３．５です"), "はい．");
  EXPECT_EQ(Before("نعم.\u200F أنا بخير"), "نعم.\u200F");
  EXPECT_EQ(Before("यह है। वह भी है"), "यह है।");
  EXPECT_EQ(Before("كيف حالك؟ أنا بخير الآن"), "كيف حالك؟");
}

TEST(Breaks, NotEveryPeriodEndsASentence) {
  EXPECT_EQ(Before("So. Dr. J. Doe has 3.5 e.g. of it"), "So.");
  EXPECT_EQ(Before("He said \"go.\" Then we went"), "He said \"go.\"");
}

TEST(Breaks, AGraphemeIsCutOnlyIfNothingElseCanBe) {
  EXPECT_EQ(Before("ae\u0301\u0302"), "a");
  EXPECT_EQ(Before("e\u0301\u0302"), "e\u0301");
}

TEST(Breaks, TheFirstIsFoundAlikeAndWhiteSpaceHasNone) {
  EXPECT_EQ(FirstStrongestBreak("a b. c. d e", 0, 10), 4);
  EXPECT_EQ(LastStrongestBreak("a   b", 1, 4), std::nullopt);
  EXPECT_EQ(SkipSpace("a \u3000b", 1), 5);
  EXPECT_EQ(SkipSpaceBack("a \u3000b", 5), 1);
}

}  // namespace
}  // namespace tokenfeed::chunking
