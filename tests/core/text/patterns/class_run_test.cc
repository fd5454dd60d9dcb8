#include "core/text/patterns/class_run.h"

#include <array>
#include <random>

#include "core/text/patterns/regex.h"
#include "tests/core/text/patterns/matches.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

TEST(ClassRunTest, EqualsOniguruma) {
  constexpr std::array kPieces = {" ", " ", "\n", "\u3000", "\u3001", "a", "]", "é", "è", "²", "7"};
  std::mt19937 random(1);
  for (const char* source : {R"(\s+)", R"(\s{2,})", " {2,}", " ", "é{2}", R"(\w{2,3})",
                             R"([^\]\s]+)", R"(\p{N}{1,3})"}) {
    const auto run = CompileClassRun(source);
    ASSERT_NE(run, nullptr) << source;
    const auto regex = Must(CompileRegex(source));
    for (int round = 0; round < 300; ++round) {
      std::string text(random() % 130, '-');
      for (size_t i = random() % 40; i > 0; --i) text += kPieces[random() % kPieces.size()];
      ASSERT_EQ(Must(MarkMatches(*run, text)), Must(MarkMatches(*regex, text))) << source;
    }
  }
}

TEST(ClassRunTest, LeavesOtherPatternsAlone) {
  for (const char* source : {"", "ab", "a*", "a+?", "a{0,2}", "a{,2}", "a{3,2}", "a{2}+", "a{x}",
                             "[a][b]", "[a]|[b]", "^", R"(\b)", R"(\s+$)"}) {
    EXPECT_EQ(CompileClassRun(source), nullptr) << source;
  }
}

}  // namespace
}  // namespace tokenfeed
