#include "core/base/wire_reader.h"

#include "gtest/gtest.h"

namespace tokenfeed {
namespace {

using namespace std::string_view_literals;

TEST(WireReaderTest, ReadsEachTypeOfField) {
  WireReader reader("\x08\xAC\x02\x12\x02hi\x1D\x01\x00\x00\x80\x21\x02\0\0\0\0\0\0\0"sv);
  EXPECT_EQ(reader.Next()->integer, 300);
  const WireField text = *reader.Next();
  EXPECT_EQ(text.number, 2);
  EXPECT_EQ(text.bytes, "hi");
  EXPECT_EQ(text.whole, "\x12\x02hi");
  EXPECT_EQ(reader.Next()->integer, 0x80000001);
  EXPECT_EQ(reader.Next()->integer, 2);
  EXPECT_FALSE(reader.Next());
  EXPECT_FALSE(reader.damaged());
}

TEST(WireReaderTest, TellsDamageFromTheEnd) {
  for (const std::string_view message :
       {"\x08"sv, "\x08\x80"sv, "\x12\x05hi"sv, "\x1D\x01"sv, "\x0B"sv, "\x00\x00"sv}) {
    WireReader reader(message);
    EXPECT_FALSE(reader.Next());
    EXPECT_TRUE(reader.damaged());
  }
}

}  // namespace
}  // namespace tokenfeed
