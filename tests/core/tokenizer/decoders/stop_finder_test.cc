#include "core/tokenizer/decoders/stop_finder.h"

#include <random>

#include "tests/support/status.h"

namespace tokenfeed {
namespace {

TEST(StopFinder, HoldsBackOnlyWhatMayBecomeAStop) {
  StopFinder finder = Must(StopFinder::Create({"END"}));
  EXPECT_EQ(finder.Push("a E"), "a ");
  EXPECT_EQ(finder.Push("N bE"), "EN b");
  EXPECT_EQ(finder.TakeHeld(), "E");
  EXPECT_EQ(finder.found(), std::nullopt);
}

TEST(StopFinder, AgreesWithASearchOfEachPrefixHoweverTheTextIsDivided) {
  std::mt19937 random(1);
  const auto word = [&](size_t size) {
    std::string text;
    while (text.size() < size) text += static_cast<char>('a' + random() % 2);
    return text;
  };
  for (int round = 0; round < 2000; ++round) {
    const std::vector stops = {word(6), word(3 + random() % 3)};
    const std::string text = word(20);
    std::string expected = text;
    for (size_t end = 1; end <= text.size() && expected == text; ++end) {
      const auto met = std::ranges::find_if(
          stops, [&](auto& stop) { return text.substr(0, end).ends_with(stop); });
      if (met != stops.end()) expected.resize(end - met->size());
    }
    StopFinder finder = Must(StopFinder::Create(stops));
    std::string sent;
    for (size_t at = 0, size = 0; at < text.size() && !finder.found(); at += size) {
      size = random() % 4;
      sent += finder.Push(text.substr(at, size));
    }
    EXPECT_EQ(sent + finder.TakeHeld(), expected);
  }
}

TEST(StopFinder, RefusesAnEmptyStopAndTooMany) {
  EXPECT_THAT(StopFinder::Create({""}), IsInvalid("has 0 bytes"));
  EXPECT_THAT(StopFinder::Create(std::vector<std::string>(257, "a")), IsInvalid("256"));
}

}  // namespace
}  // namespace tokenfeed
