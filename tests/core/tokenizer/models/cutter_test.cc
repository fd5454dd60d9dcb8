#include "core/tokenizer/models/cutter.h"

#include "tests/core/tokenizer/pre_tokenizers/words.h"

namespace tokenfeed {
namespace {

TEST(CutterTest, CutsBetweenCharactersThatWereNotJoined) {
  Cutter cutter(ByteSet::Range(0, 0xFF));
  cutter.Join(" ", "a");
  cutter.Join("a", "é");
  cutter.Join("日", "本");
  EXPECT_EQ(WordsOf(cutter, "a aéa日本日曜"), "a| aé|a|日本|日|曜");
  EXPECT_EQ(cutter.at_seam(), AtSeam::kSplits);
  cutter.Join("f", " ");
  EXPECT_EQ(cutter.at_seam(), AtSeam::kUnknown);
}

TEST(CutterTest, CutsOnlyBeforeTheBytesGiven) {
  EXPECT_EQ(WordsOf(Cutter(ByteSet(" ")), "ab 日本"), "ab| 日本");
}

}  // namespace
}  // namespace tokenfeed
