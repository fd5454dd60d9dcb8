#include "core/tokenizer/models/byte_fragmenter.h"
#include "core/tokenizer/models/phrase_fragmenter.h"
#include "tests/core/tokenizer/specs.h"

namespace tokenfeed {
namespace {

std::string Fragments(const Fragmenter& fragmenter, std::string text) {
  Buffer<uint32_t> cuts;
  fragmenter.FindCuts(text, cuts);
  for (size_t i = cuts.size(); i-- > 0;) text.insert(cuts[i], 1, '|');
  return text;
}

TEST(PhraseFragmenterTest, CutsBetweenCharactersThatWereNotJoined) {
  PhraseFragmenter fragmenter(ByteSet::Range(0, 0xFF));
  fragmenter.Join(" ", "a");
  fragmenter.Join("a", "é");
  fragmenter.Join("日", "本");
  EXPECT_EQ(Fragments(fragmenter, "a aéa日本日曜"), "a| aé|a|日本|日|曜");
  EXPECT_TRUE(fragmenter.CutsAtSeams());
  fragmenter.Join("f", " ");
  EXPECT_FALSE(fragmenter.CutsAtSeams());
}

TEST(PhraseFragmenterTest, CutsOnlyBeforeTheBytesGiven) {
  EXPECT_EQ(Fragments(PhraseFragmenter(ByteSet(" ")), "ab 日本"), "ab| 日本");
}

TEST(ByteFragmenterTest, ATokenMayHoldAnyPartOfTheCharactersBesideACut) {
  EXPECT_EQ(Fragments(ByteFragmenter(), "a日本a"), "a日|本a");
  for (const char* token : {"日本", "\xA5本", "日\xE6", "\x97\xA5\xE6\x9C"}) {
    ByteFragmenter fragmenter;
    fragmenter.JoinInside(token);
    EXPECT_EQ(Fragments(fragmenter, "本日本é"), "本|日本|é") << token;
  }
}

TEST(ByteFragmenterTest, NoFragmentIsAWordThatIgnoresMerges) {
  ByteFragmenter fragmenter;
  fragmenter.JoinAround("本");
  EXPECT_EQ(Fragments(fragmenter, "é日本日é"), "é|日本日|é");
}

}  // namespace
}  // namespace tokenfeed
