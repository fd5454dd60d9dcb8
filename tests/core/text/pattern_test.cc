#include "core/text/pattern.h"

#include "tests/core/text/patterns/matches.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

std::string Mark(const PatternSpec& spec, std::string_view text) {
  return Must(MarkMatches(*Must(Pattern::Compile(spec)), text));
}

TEST(PatternTest, ALiteralStandsForItself) {
  EXPECT_EQ(Mark({"."}, "a.b.."), "a<.>b<.><.>");
  EXPECT_EQ(Mark({"aa"}, "aaabaa"), "<aa>ab<aa>");
  EXPECT_EQ(Mark({"▁"}, "▂▁"), "▂<▁>");
  EXPECT_EQ(Mark({"ab"}, "a"), "a");
}

TEST(PatternTest, FindsALongLiteralAmongNearMisses) {
  const std::string literal = std::string(100'000, 'a') + 'b';
  const std::string filler(2'000'000, 'a');
  EXPECT_TRUE(Mark({literal}, filler + literal + "a") == filler + "<" + literal + ">a");
}

TEST(PatternTest, AnEmptyLiteralMatchesBetweenCharacters) {
  EXPECT_EQ(Mark({""}, "aé"), "<>a<>é<>");
  EXPECT_EQ(Mark({""}, ""), "");
}

TEST(PatternTest, TellsWhatItCannotCross) {
  EXPECT_TRUE(Must(Pattern::Compile({"``"}))->StopsAt('a'));
  EXPECT_FALSE(Must(Pattern::Compile({"``"}))->StopsAt('`'));
  EXPECT_TRUE(Must(Pattern::Compile({R"(\s+)", true}))->StopsAt('a'));
  EXPECT_FALSE(Must(Pattern::Compile({R"(\s+)", true}))->StopsAt(' '));
  EXPECT_FALSE(Must(Pattern::Compile({R"(\s+(?=a))", true}))->StopsAt('a'));
}

TEST(PatternTest, RefusesWhatIsNoPattern) {
  EXPECT_THAT(Pattern::Compile({"\xFF"}), IsInvalid("UTF-8"));
  EXPECT_THAT(Pattern::Compile({" {999999}", true}), IsInvalid("does not compile"));
}

}  // namespace
}  // namespace tokenfeed
