#include "core/text/patterns/regex.h"

#include "absl/strings/str_format.h"

#include "tests/core/scripted_work.h"
#include "tests/core/text/patterns/matches.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

absl::StatusOr<std::string> TryMark(std::string_view source, std::string_view text) {
  return MarkMatches(*Must(CompileRegex(source)), text);
}

std::string Mark(std::string_view source, std::string_view text) {
  return Must(TryMark(source, text));
}

TEST(RegexTest, SpeaksOnigurumasDialect) {
  EXPECT_EQ(Mark(R"(\d{1,3}+)", "12345"), "<12345>");
  EXPECT_EQ(Mark("^a|b$", "ab\nab"), "<a><b>\n<a><b>");
  EXPECT_EQ(Mark(R"([\h&&[^a]])", "abg"), "a<b>g");
  EXPECT_EQ(Mark("(?x) a # to the end", "ba"), "b<a>");
}

TEST(RegexTest, NoEmptyMatchFollowsAMatch) {
  EXPECT_EQ(Mark("a*", "éaab"), "<>é<aa>b<>");
  EXPECT_EQ(Mark("a*", ""), "");
}

TEST(RegexTest, MatchesNeverOverlapOrRunBackwards) {
  for (const char* source : {R"((?<=\Ka)a)", R"(a(?=a\K))"}) {
    uint32_t end = 0;
    EXPECT_OK(Must(CompileRegex(source))->ForEachMatch("aaaa", [&](Span match) {
      EXPECT_LE(end, match.start);
      EXPECT_LE(match.start, match.end);
      end = match.end;
    }));
    EXPECT_GT(end, 0);
  }
}

// U+10D4A is a letter and U+10D40 a digit from Unicode 16 on, and U+16EA0 a letter from 17 on.
TEST(RegexTest, ClassesAreThoseOfUnicode16) {
  for (const char* source : {R"(\p{L})", R"([\p{ gara_Y }&&\D])", "[[:alpha:]]", R"((?!\d)\w)"}) {
    EXPECT_EQ(Mark(source, "\U00010D4A\U00010D40\U00016EA0"), "<\U00010D4A>\U00010D40\U00016EA0");
  }
  EXPECT_EQ(Mark(R"(\b)", "a\U00010D4A "), "<>a\U00010D4A<> ");
  EXPECT_EQ(Mark(R"((?W)\w)", "a\U00010D4A"), "<a>\U00010D4A");
}

TEST(RegexTest, KeepsTheReferencesOddities) {
  EXPECT_EQ(Mark("[[:punct:]]", "$!€"), "<$><!><€>");
  EXPECT_EQ(Mark(R"(\p{Punct})", "$!€"), "$<!>€");
  EXPECT_EQ(Mark(R"(\w)", "²"), "<²>");
  EXPECT_EQ(Mark(R"(\p{Word})", "²"), "<²>");
  EXPECT_EQ(Mark(R"(\p{^Word})", "²-"), "²<->");
  EXPECT_EQ(Mark(R"([\w\p{Word}])", "²"), "²");
  EXPECT_EQ(Mark(R"(\\p{Word})", R"(\p{Word})"), R"(<\p{Word}>)");
}

TEST(RegexTest, CasePairsAreThoseOfUnicode16) {
  EXPECT_EQ(Mark("(?i:'s)", "'ſ'S"), "<'ſ><'S>");
  EXPECT_EQ(Mark("(?i)ɤ", "\uA7CB"), "<\uA7CB>");
  EXPECT_EQ(Mark("(?i)[\U00010D50-]", "\U00010D70"), "<\U00010D70>");
  EXPECT_EQ(Mark(R"((?i)(.)\1)", "\U00010D50\U00010D70"), "<\U00010D50\U00010D70>");
  EXPECT_EQ(Mark("(?i)\U00016EA0", "\U00016EBB"), "\U00016EBB");
}

TEST(RegexTest, SaysWhyAPatternDoesNotCompile) {
  EXPECT_THAT(CompileRegex("(a"), IsInvalid("parenthesis"));
  EXPECT_THAT(CompileRegex("*"), IsInvalid("repeat"));
  EXPECT_THAT(CompileRegex(R"(\p{Klingon})"), IsInvalid("property name {Klingon}"));
}

TEST(RegexTest, RefusesWhatCouldOverflowTheStack) {
  EXPECT_THAT(CompileRegex(std::string(9999, '(') + std::string(9999, ')')), IsInvalid("depth"));
  EXPECT_THAT(CompileRegex("a" + std::string(9999, '+')), IsInvalid("depth"));
  std::string chain;
  for (int group = 2; group < 9999; ++group) chain += absl::StrFormat(R"((a\g<%d>))", group);
  EXPECT_THAT(CompileRegex(chain + "(a)"), IsInvalid("calls"));
}

TEST(RegexTest, BacktracksOverTwelveMillionSpaces) {
  const std::string spaces(12'000'000, ' ');
  EXPECT_TRUE(Mark(R"(\s*[\r\n]+|\s+(?!\S)|\s+)", spaces + " x") == "<" + spaces + ">< >x");
}

TEST(RegexTest, ReservesTheStackForALongMatch) {
  const auto regex = Must(CompileRegex(R"(\p{L}+|x)"));
  const std::string letters(1'000'000, 'a');
  TestAccount account;
  const ScriptedWork work(ScriptedWork::GoOn, &account);
  EXPECT_OK(MarkMatches(*regex, "short"));
  EXPECT_EQ(account.peak, 0);
  EXPECT_OK(MarkMatches(*regex, letters));
  EXPECT_GE(account.peak, 32 * letters.size());
  EXPECT_EQ(account.held, 0);
  account.limit = letters.size();
  EXPECT_THROW(MarkMatches(*regex, letters).IgnoreError(), std::bad_alloc);
}

TEST(RegexTest, CanBePausedAndStoppedInsideOneSearch) {
  const auto regex = Must(CompileRegex(R"(\p{L}+|x)"));
  for (const char repeated : {'a', '.'}) {
    const std::string text(1'500'000, repeated);
    const auto search = [&] { MarkMatches(*regex, text).IgnoreError(); };
    EXPECT_GT(CountCheckpoints(search), 20);
    const ScriptedWork work(ScriptedWork::StopAt(15));
    EXPECT_THROW(search(), Interrupted);
  }
}

TEST(RegexTest, GivesUpOnExponentialAndQuadraticSearches) {
  EXPECT_THAT(TryMark("(a+)+$", std::string(50, 'a') + "b"), IsInvalid("too much time"));
  EXPECT_THAT(TryMark(R"(\s+x)", std::string(300'000, ' ') + ".x"), IsInvalid("too much time"));
}

}  // namespace
}  // namespace tokenfeed
