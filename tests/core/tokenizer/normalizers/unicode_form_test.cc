#include "core/tokenizer/normalizers/unicode_form.h"

#include "tests/core/tokenizer/normalizers/normalized.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

using enum normalizer_spec::UnicodeForm;

TEST(UnicodeFormTest, AComposedCharacterComesFromItsBase) {
  EXPECT_EQ(Normalize(kNfc, "e\u0301x"), (Normalized{"éx", {0, 2}}));
  EXPECT_EQ(Normalize(kNfc, "\u1100\u1161\u11A8a"), (Normalized{"각a", {0, 3}}));
  EXPECT_EQ(Normalize(kNfkc, "ｶﾞ"), (Normalized{"ガ", {0}}));
  EXPECT_EQ(Normalize(kNfkc, "ㄱㅏ"), (Normalized{"가", {0}}));
}

TEST(UnicodeFormTest, PartsComeFromTheirWhole) {
  EXPECT_EQ(Normalize(kNfd, "é각x"),
            (Normalized{"e\u0301\u1100\u1161\u11A8x", {0, 0, 1, 1, 1, 2}}));
  EXPECT_EQ(Normalize(kNfd, "\u0344"), (Normalized{"\u0308\u0301", {0, 0}}));
  EXPECT_EQ(Normalize(kNfc, "\u0958"), (Normalized{"\u0915\u093C", {0, 0}}));
  EXPECT_EQ(Normalize(kNfkc, "ﬁ½"), (Normalized{"fi1⁄2", {0, 0, 1, 1, 1}}));
}

TEST(UnicodeFormTest, ReorderedMarksTakeSourcesByPosition) {
  EXPECT_EQ(Normalize(kNfc, "\u0301\u0316"), (Normalized{"\u0316\u0301", {0, 1}}));
  EXPECT_EQ(Normalize(kNfc, "a\u0301\u0323x"), (Normalized{"ạ\u0301x", {0, 2, 3}}));
  EXPECT_EQ(Normalize(kNfc, "ḋ\u0323"), (Normalized{"ḍ\u0307", {0, 1}}));
  EXPECT_EQ(Normalize(kNfd, "é\u0323x"), (Normalized{"e\u0323\u0301x", {0, 1, 1, 2}}));
  EXPECT_EQ(Normalize(kNfkd, "ẛ\u0323"), (Normalized{"s\u0323\u0307", {0, 1, 1}}));
}

TEST(UnicodeFormTest, OnlyAMarkOfTheSameClassBlocks) {
  EXPECT_EQ(Normalize(kNfc, "a\u0316\u0301"), (Normalized{"á\u0316", {0, 2}}));
  EXPECT_EQ(Normalize(kNfc, "a\u0305\u0301"), (Normalized{"a\u0305\u0301", {0, 1, 2}}));
}

TEST(UnicodeFormTest, StopsAtUnicode9) {
  EXPECT_EQ(Normalize(kNfkc, "\u32FF").text, "\u32FF");
  EXPECT_EQ(Normalize(kNfd, "\U0002FA1D").text, "\U0002A600");
}

TEST(UnicodeFormTest, SortsALongRunOfMarks) {
  std::string mixed;
  std::string below;
  std::string above;
  for (int i = 0; i < 200'000; ++i) {
    mixed += "\u0301\u0316";
    below += "\u0316";
    above += "\u0301";
  }
  EXPECT_TRUE(Normalize(kNfc, "a" + mixed).text == "á" + below + above.substr(2));
}

}  // namespace
}  // namespace tokenfeed
