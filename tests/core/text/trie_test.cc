#include "core/text/trie.h"

#include <array>
#include <map>
#include <random>

#include "tests/support/random_text.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

using Found = std::vector<std::pair<size_t, uint32_t>>;

Found Prefixes(const Trie& trie, std::string_view text) {
  Found found;
  trie.ForEachPrefix(text, [&](size_t size, uint32_t value) { found.emplace_back(size, value); });
  return found;
}

TEST(TrieTest, AnEmptyTrieFindsNothing) {
  EXPECT_EQ(Prefixes(Must(Trie::Build({{"", 1}})), std::string(3, '\0')), Found());
}

TEST(TrieTest, FindsWhatAMapFinds) {
  constexpr std::array<std::string_view, 6> kFragments = {"a", "b", {"\0", 1}, "\xFF", "語", "ab"};
  std::mt19937 random(1);
  std::vector<std::string> keys(3000);
  std::map<std::string, uint32_t> map;
  std::vector<Trie::Entry> entries;
  for (std::string& key : keys) {
    key = RandomText(random, kFragments, 7);
    map[key] = entries.emplace_back(key, entries.size()).second;
  }
  const Trie trie = Must(Trie::Build(entries));
  for (int round = 0; round < 2000; ++round) {
    const std::string text = RandomText(random, kFragments, 9);
    Found wanted;
    for (size_t size = 1; size <= text.size(); ++size) {
      if (map.contains(text.substr(0, size))) wanted.emplace_back(size, map[text.substr(0, size)]);
    }
    ASSERT_EQ(Prefixes(trie, text), wanted);
  }
}

}  // namespace
}  // namespace tokenfeed
