#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/base/buffer.h"
#include "core/tokenizer/models/merge_table.h"
#include "core/tokenizer/models/piece.h"

namespace tokenfeed {

// Merges the neighbouring pieces of words until none merge, the lowest rank first and of equal
// ranks the leftmost, in n log n time. Each merge waits for look-ups that miss the CPU's caches, so
// many words are merged in step, and their waits overlap. Keeps its memory from call to call. Not
// thread-safe.
class Merger {
 public:
  // Each of `words` is a range of `pieces`, and is shortened to that word's results.
  void Merge(const MergeTable& table, std::span<Piece> pieces, std::span<Span> words);

 private:
  static constexpr size_t kWordsInStep = 48;
  // A longer word is merged this many pieces at a time, so that the memory used stays small.
  static constexpr uint32_t kPiecesAtOnce = 2048;

  // A word is a doubly linked list of nodes, with a sentinel at each end that merges with nothing.
  struct Node {
    TokenId id;
    TokenId merged;  // The token that merging it with the next node would give.
    uint32_t previous;
    uint32_t next;
  };

  // A word's possible merges are the leaves of a tournament tree, in which each inner element is
  // the lesser of its two children, so the root is the next merge to make. Unlike a heap, the tree
  // holds no stale entries, and updating it takes no unpredictable branch.
  struct Word {
    Node* nodes;
    uint64_t* tree;
    uint32_t leaves;  // A power of two.

    // Stores the token that `node` and its successor merge into, and returns the value for its
    // leaf.
    uint64_t Note(uint32_t node, MergeTable::Result merge) const;
    void Set(uint32_t node, uint64_t value) const;
  };

  // A look-up in progress, of the merge of `node` with its successor.
  struct Lookup {
    MergeTable::Probe probe;
    const Word* word;
    uint32_t node;

    void Start(const MergeTable& table, const Word& of, uint32_t at, TokenId left, TokenId right);
  };

  void MergeInParts(const MergeTable& table, std::span<Piece> pieces, Span& word);
  void MergeInStep(const MergeTable& table, std::span<Piece> pieces, std::span<Span> ranges);
  void Link(std::span<const Piece> pieces, std::span<const Span> ranges);
  void RankFirstPairs(const MergeTable& table, std::span<const Span> ranges);
  size_t Step(const MergeTable& table, std::span<const Word*> active);

  Buffer<Node> nodes_;
  Buffer<uint64_t> trees_;
  std::array<Word, kWordsInStep> words_;
  std::array<Lookup, 2 * kWordsInStep> lookups_;
};

}  // namespace tokenfeed
