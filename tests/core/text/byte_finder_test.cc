#include "core/text/byte_finder.h"

#include <string>

#include "gtest/gtest.h"

namespace tokenfeed {
namespace {

TEST(ByteFinderTest, FindsWhatASimpleSearchFinds) {
  std::string text(9000, 'a');
  for (const size_t at : {0, 63, 64, 65, 2047, 2048, 8191, 8998}) text[at] = at % 2 ? 'x' : '\xE9';
  const ByteSet set("x\xE9");
  for (const size_t step : {1, 61, 3000}) {
    ByteFinder finder(text, set);
    for (size_t from = 0; from <= text.size(); from += step) {
      ASSERT_EQ(finder.Next(from), std::min(text.find_first_not_of('a', from), text.size()));
    }
  }
}

}  // namespace
}  // namespace tokenfeed
