#include "core/formats/json_number.h"

#include "gtest/gtest.h"

namespace tokenfeed {
namespace {

// The expected values are what tokenizers 0.23.3 holds after loading these scores.
TEST(ParseJsonNumber, RoundsAsTheReferenceDoes) {
  EXPECT_EQ(ParseJsonNumber("-12.921675682067871"), -0x1.9d7e5e0000001p+3);
  EXPECT_NE(ParseJsonNumber("-12.921675682067871"), -12.921675682067871);
  EXPECT_EQ(ParseJsonNumber("-1.2345678901234567e-5"), -0x1.9e409302678bap-17);
  EXPECT_EQ(ParseJsonNumber("123456789012345678901234.5"), 0x1.a249b1f10a06cp+76);
  EXPECT_EQ(ParseJsonNumber("-0.123456789012345678901234567E+2"), -0x1.8b0fcd32f707ap+3);
  EXPECT_EQ(ParseJsonNumber("1e-320"), 0x0.00000000007e8p-1022);
}

TEST(ParseJsonNumber, SurvivesHugeExponents) {
  EXPECT_EQ(ParseJsonNumber("1e-99999999999999999999999"), 0);
  EXPECT_EQ(ParseJsonNumber("0e99999999999999999999999"), 0);
  EXPECT_EQ(ParseJsonNumber("1e99999999999999999999999"), std::nullopt);
}

TEST(ParseJsonNumber, RefusesWhatIsNoFiniteNumber) {
  for (const char* text : {"", "-", "1.", ".5", "1e", "1x", "NaN", "-Infinity", "2e308"}) {
    EXPECT_EQ(ParseJsonNumber(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace tokenfeed
