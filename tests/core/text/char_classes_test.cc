#include "core/text/char_classes.h"

#include <array>
#include <random>

#include "core/text/utf8.h"
#include "tests/support/random_text.h"
#include "tests/support/vector_targets.h"

namespace tokenfeed {
namespace {

TEST(CharClassesTest, EveryByteHasTheClassesOfItsCharacter) {
  const CharClasses classes(3, [](char32_t code) { return code % 7; });
  constexpr std::array<std::string_view, 9> kFragments = {
      "a", "c", "é", "\u07FF", "\u0800", "語", "\uFFFF", "🙂", "\U0010FFFF"};
  std::mt19937 random(1);
  ClassMasks masks;
  ForEachVectorTarget([&] {
    for (int round = 0; round < 50; ++round) {
      const std::string text = RandomText(random, kFragments, 70);
      classes.Match(text, masks);
      for (size_t at = 0; at <= text.size(); ++at) {
        const ClassBlock block = masks.block(at / 64);
        const char32_t code = at < text.size() ? utf8::CharAt(text, utf8::Floor(text, at)).code : 0;
        for (int c = 0; c < 3; ++c) ASSERT_EQ(block.Is(c) >> at % 64 & 1, code % 7 >> c & 1) << at;
        ASSERT_EQ(block.continuations() >> at % 64 & 1, utf8::Floor(text, at) != at);
      }
    }
  });
}

}  // namespace
}  // namespace tokenfeed
