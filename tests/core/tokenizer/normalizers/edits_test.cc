#include "core/tokenizer/normalizers/edits.h"

#include "tests/core/tokenizer/normalizers/normalized.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

using normalizer_spec::Prepend;
using normalizer_spec::Replace;
using normalizer_spec::Strip;

TEST(PrependTest, ThePrefixComesFromTheFirstCharacter) {
  EXPECT_EQ(Normalize(Prepend{"▁x"}, "éa"), (Normalized{"▁xéa", {0, 0, 0, 1}}));
  EXPECT_EQ(Normalize(Prepend{""}, "éa"), (Normalized{"éa", {Alignment::kBeforeText, 1}}));
}

TEST(StripTest, CutsWhitespaceFromEitherSide) {
  EXPECT_EQ(Normalize(Strip{}, "\u3000 a b\n"), (Normalized{"a b", {2, 3, 4}}));
  EXPECT_EQ(Normalize(Strip{.left = false}, " a ").text, " a");
  EXPECT_EQ(Normalize(Strip{.right = false}, " a ").text, "a ");
  EXPECT_EQ(Normalize(Strip{}, " \t").text, "");
}

TEST(ReplaceTest, TheContentComesFromTheLastCharacterMatched) {
  EXPECT_EQ(Normalize(Replace{{"aé"}, "xy"}, "aéb"), (Normalized{"xyb", {1, 1, 2}}));
  EXPECT_EQ(Normalize(Replace{{R"(\s+)", true}, " "}, "a b\n c\n"),
            (Normalized{"a b c ", {0, 1, 2, 4, 5, 6}}));
}

TEST(ReplaceTest, AnEmptyMatchComesFromWhatIsBeforeIt) {
  EXPECT_EQ(Normalize(Replace{{R"(\b)", true}, "|"}, "aé"),
            (Normalized{"|aé|", {Alignment::kBeforeText, 0, 1, 1}}));
}

TEST(ReplaceTest, RefusesABadPattern) {
  EXPECT_THAT(MakeReplace({{"[", true}, ""}), IsInvalid("does not compile"));
}

}  // namespace
}  // namespace tokenfeed
