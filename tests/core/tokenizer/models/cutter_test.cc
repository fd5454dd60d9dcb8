#include "core/tokenizer/models/byte_cutter.h"
#include "core/tokenizer/models/phrase_cutter.h"
#include "tests/core/tokenizer/specs.h"

namespace tokenfeed {
namespace {

std::string Fragments(const Cutter& cutter, std::string text) {
  Buffer<uint32_t> cuts;
  cutter.FindCuts(text, cuts);
  for (size_t i = cuts.size(); i-- > 0;) text.insert(cuts[i], 1, '|');
  return text;
}

TEST(PhraseCutterTest, CutsBetweenCharactersThatWereNotJoined) {
  PhraseCutter cutter(ByteSet::Range(0, 0xFF));
  cutter.Join(" ", "a");
  cutter.Join("a", "é");
  cutter.Join("日", "本");
  EXPECT_EQ(Fragments(cutter, "a aéa日本日曜"), "a| aé|a|日本|日|曜");
  EXPECT_TRUE(cutter.CutsAtSeams());
  cutter.Join("f", " ");
  EXPECT_FALSE(cutter.CutsAtSeams());
}

TEST(PhraseCutterTest, CutsOnlyBeforeTheBytesGiven) {
  EXPECT_EQ(Fragments(PhraseCutter(ByteSet(" ")), "ab 日本"), "ab| 日本");
}

TEST(ByteCutterTest, ATokenMayHoldAnyPartOfTheCharactersBesideACut) {
  EXPECT_EQ(Fragments(ByteCutter(), "a日本a"), "a日|本a");
  for (const char* token : {"日本", "\xA5本", "日\xE6", "\x97\xA5\xE6\x9C"}) {
    ByteCutter cutter;
    cutter.JoinInside(token);
    EXPECT_EQ(Fragments(cutter, "本日本é"), "本|日本|é") << token;
  }
}

TEST(ByteCutterTest, NoFragmentIsAWordThatIgnoresMerges) {
  ByteCutter cutter;
  cutter.JoinAround("本");
  EXPECT_EQ(Fragments(cutter, "é日本日é"), "é|日本日|é");
}

}  // namespace
}  // namespace tokenfeed
