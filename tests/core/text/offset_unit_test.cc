#include "core/text/offset_unit.h"

#include <array>
#include <random>
#include <vector>

#include "gtest/gtest.h"

#include "core/text/utf8.h"
#include "tests/support/random_text.h"

namespace tokenfeed {
namespace {

TEST(OffsetUnitTest, CountsEveryPrefixOfRandomTexts) {
  constexpr std::array<std::string_view, 4> kFragments = {"a", "é", "語", "🙂"};
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    const std::string text = RandomText(random, kFragments, 90);
    std::vector<Span> bytes;
    std::vector<Span> points;
    std::vector<Span> units;
    for (uint32_t at = 0, point = 0, unit = 0; at < text.size(); at = bytes.back().end) {
      const uint32_t size = utf8::SizeOf(text[at]);
      bytes.push_back({at, at + size});
      points.push_back({point, point + 1});
      units.push_back({unit, unit + (size == 4 ? 2 : 1)});
      point = points.back().end;
      unit = units.back().end;
    }
    for (const auto& [unit, wanted] : {std::pair{OffsetUnit::kUtf8Bytes, bytes},
                                       {OffsetUnit::kCodePoints, points},
                                       {OffsetUnit::kUtf16Units, units}}) {
      std::vector<Span> spans = bytes;
      ConvertOffsets(unit, text, spans);
      ASSERT_EQ(spans, wanted) << text;
      ASSERT_EQ(LengthIn(unit, text), wanted.back().end);
    }
  }
}

}  // namespace
}  // namespace tokenfeed
