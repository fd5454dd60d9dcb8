#include "core/tokenizer/models/merger.h"

#include <array>
#include <random>

#include "core/text/byte_alphabet.h"
#include "core/text/utf8.h"
#include "core/tokenizer/models/byte_shortcut.h"
#include "tests/core/tokenizer/specs.h"
#include "tests/support/random_text.h"

namespace tokenfeed {
namespace {

// Characters that share bytes, so that merges cut through them in many ways.
constexpr std::array<std::string_view, 6> kCharacters = {"a", " ", "é", "è", "語", "誩"};

// Looks at every pair for every merge.
void MergeSlowly(const MergeTable& table, std::vector<Piece>& pieces) {
  const auto merge_at = [&](size_t i) { return table.Find(pieces[i].id, pieces[i + 1].id); };
  while (pieces.size() > 1) {
    size_t best = 0;
    for (size_t i = 1; i + 1 < pieces.size(); ++i) {
      if (merge_at(i).rank < merge_at(best).rank) best = i;
    }
    if (merge_at(best).rank == MergeTable::kNoRank) return;
    pieces[best] = {merge_at(best).id, {pieces[best].span.start, pieces[best + 1].span.end}};
    pieces.erase(pieces.begin() + static_cast<ptrdiff_t>(best) + 1);
  }
}

// Byte-level merges of neighbours in random text, with ranks that are out of order and often equal.
struct RandomBpe {
  explicit RandomBpe(std::mt19937& random) {
    for (int byte = 0; byte < 256; ++byte)
      IdOf(byte_alphabet::Spell(std::string(1, static_cast<char>(byte))));
    for (uint32_t rank = 0; rank < 40; ++rank) {
      std::vector<Piece> pieces = BytesOf(RandomText(random, kCharacters, 3));
      MergeSlowly(MergeTable(merges), pieces);
      if (pieces.size() < 2) continue;
      const size_t at = random() % (pieces.size() - 1);
      const TokenId left = pieces[at].id;
      const TokenId right = pieces[at + 1].id;
      const TokenId result =
          IdOf(std::string(*vocabulary.TextOf(left)).append(*vocabulary.TextOf(right)));
      merges.push_back({left, right, result, static_cast<uint32_t>(rank + random() % 15)});
    }
  }

  TokenId IdOf(const std::string& token) {
    if (!vocabulary.Find(token)) {
      EXPECT_OK(vocabulary.Add(token, vocabulary.size()));
    }
    return *vocabulary.Find(token);
  }

  static std::vector<Piece> BytesOf(std::string_view word) {
    std::vector<Piece> pieces;
    for (uint32_t at = 0; at < word.size(); ++at) {
      const uint32_t start = utf8::Floor(word, at);
      pieces.push_back(
          {static_cast<uint8_t>(word[at]), {start, start + utf8::SizeOf(word[start])}});
    }
    return pieces;
  }

  Vocabulary vocabulary;
  std::vector<model_spec::Merge> merges;
};

TEST(MergerTest, WordsInStepAndStartedByTheShortcutMergeAsTheyWouldOneByOne) {
  std::mt19937 random(1);
  Merger merger;
  size_t pieces_spared = 0;
  for (int round = 0; round < 40; ++round) {
    const RandomBpe bpe(random);
    const MergeTable table(bpe.merges);
    const auto shortcut = MakeByteShortcut(bpe.vocabulary, table, false);
    Buffer<Piece> pieces;
    std::vector<Span> ranges = {{}};
    std::vector<std::vector<Piece>> wanted = {{}};
    for (int i = 0; i < 110; ++i) {
      const std::string word = RandomText(random, kCharacters, i % 50 == 0 ? 60 : 6);
      ASSERT_TRUE(shortcut->Start(word, pieces));
      ranges.push_back({ranges.back().end, static_cast<uint32_t>(pieces.size())});
      pieces_spared += word.size() - ranges.back().size();
      MergeSlowly(table, wanted.emplace_back(RandomBpe::BytesOf(word)));
    }
    merger.Merge(table, pieces, ranges);
    for (size_t i = 0; i < ranges.size(); ++i) {
      ASSERT_EQ(std::vector(pieces.data() + ranges[i].start, pieces.data() + ranges[i].end),
                wanted[i]);
    }
  }
  EXPECT_GT(pieces_spared, 1000);
}

// Each pair merges before the one to its left, so a word's end decides all of its tokens.
TEST(MergerTest, ALongWordsLastPieceCanChangeItsFirstToken) {
  constexpr uint32_t kMost = 7001;
  std::vector<model_spec::Merge> merges(kMost);
  for (TokenId id = 0; id < kMost; ++id) merges[id] = {id, id + 1, kMost + id, kMost - id};
  const MergeTable table(merges);
  for (const uint32_t size : {kMost - 1, kMost}) {
    std::vector<Piece> pieces(size);
    std::vector<Piece> wanted(size % 2, {0, {0, 1}});
    for (uint32_t i = 0; i < size; ++i) pieces[i] = {i, {i, i + 1}};
    for (uint32_t i = size % 2; i < size; i += 2) wanted.push_back({kMost + i, {i, i + 2}});
    Span word{0, size};
    Merger().Merge(table, pieces, {&word, 1});
    pieces.resize(word.end);
    EXPECT_EQ(pieces, wanted);
  }
}

}  // namespace
}  // namespace tokenfeed
