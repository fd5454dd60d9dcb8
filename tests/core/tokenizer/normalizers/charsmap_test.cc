#include "core/tokenizer/normalizers/charsmap.h"

#include <random>

#include "core/text/utf8.h"
#include "tests/core/tokenizer/normalizers/normalized.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

TEST(CharsmapTest, FindsTheShortestAndLongestKey) {
  const Charsmap map =
      Must(Charsmap::Parse(MakeCharsmap({{"a", "1"}, {"abc", ""}, {"\xC3", "2"}})));
  EXPECT_EQ(map.ShortestPrefix("abcd")->replacement, "1");
  EXPECT_EQ(map.LongestPrefix("abcd")->size, 3);
  EXPECT_EQ(map.LongestPrefix("abd")->size, 1);
  EXPECT_FALSE(map.LongestPrefix("ba"));
  EXPECT_FALSE(map.LongestPrefix("é"));
  EXPECT_FALSE(map.LongestPrefix(std::string("\0a", 2)));
}

TEST(CharsmapTest, NamesTheDamage) {
  const std::string good = MakeCharsmap({{"a", "é"}, {"b", "c"}});
  EXPECT_THAT(Charsmap::Parse("ab"), IsInvalid("cut short"));
  EXPECT_THAT(Charsmap::Parse(good.substr(0, 1000)), IsInvalid("cut short"));
  EXPECT_THAT(Charsmap::Parse(good + "\xFF"), IsInvalid("UTF-8"));
  EXPECT_THAT(Charsmap::Parse(good.substr(0, good.size() - 5)), IsInvalid("no replacement"));
  EXPECT_THAT(Charsmap::Parse(std::string(good).replace(7, 1, "\x7F")),
              IsInvalid("out of its trie"));
}

TEST(CharsmapTest, GivesUpListingATrieThatLoops) {
  // Every letter leads from the root back to it.
  std::vector<uint32_t> words(1 + 256);
  words[0] = 256 * sizeof(uint32_t);
  for (uint32_t byte = 'A'; byte <= 'z'; ++byte) words[1 + byte] = byte << 10 | byte;
  const Charsmap map =
      Must(Charsmap::Parse({reinterpret_cast<const char*>(words.data()), words.size() * 4}));
  EXPECT_THAT(map.ForEachShortestKey(5, [](auto, auto) {}), IsInvalid("too many keys"));
}

TEST(CharsmapTest, RandomDamageIsRefusedOrHarmless) {
  const std::string good = MakeCharsmap({{"a", "é"}, {"ab", "中"}, {"é", ""}});
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = good;
    for (int i = 0; i < 4; ++i) {
      char& byte = bytes[random() % bytes.size()];
      byte = static_cast<char>(byte ^ 1 << random() % 8);
    }
    const absl::StatusOr<Charsmap> map = Charsmap::Parse(bytes);
    if (!map.ok()) continue;
    ++accepted;
    for (const char* text : {"abc", "éa"}) {
      const std::optional<Charsmap::Match> match = map->LongestPrefix(text);
      EXPECT_TRUE(!match || utf8::IsValid(match->replacement));
    }
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace tokenfeed
