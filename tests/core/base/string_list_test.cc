#include "core/base/string_list.h"

#include <string>

#include "gtest/gtest.h"

namespace tokenfeed {
namespace {

TEST(StringListTest, HoldsStringsEndToEnd) {
  StringList list;
  list.push_back("");
  list.push_back("ab");
  list.ExtendBack("c");
  list.push_back("gone");
  list.Truncate(2);
  EXPECT_EQ(list.size(), 2);
  EXPECT_EQ(list[0], "");
  EXPECT_EQ(list[1], "abc");
  EXPECT_EQ(list.joined(), "abc");
}

TEST(StringListTest, PushPaddedTakesNoneOfThePadding) {
  const std::string source = "0123456789abcdefghijklmnopqrstuvwxyz";
  StringList list;
  for (size_t size = 0; size < 20; ++size) list.PushPadded({source.data(), size});
  for (size_t size = 0; size < 20; ++size) EXPECT_EQ(list[size], source.substr(0, size));
}

}  // namespace
}  // namespace tokenfeed
