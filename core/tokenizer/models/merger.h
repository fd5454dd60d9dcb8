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

  // A word is a list of nodes between two that merge with nothing.
  struct Node {
    TokenId id;
    TokenId merged;  // What it would make with the next.
    uint32_t previous;
    uint32_t next;
  };

  // The ranks of a word's merges are the leaves of a binary tree, in which each other element is
  // the lesser of its children. Unlike a heap it holds nothing stale, and takes no unpredictable
  // branch.
  struct Word {
    Node* nodes;
    uint64_t* tree;
    uint32_t leaves;  // A power of two.

    // Notes what a node makes with its next, and returns the value for its leaf.
    uint64_t Note(uint32_t node, MergeTable::Result merge) const;
    void Set(uint32_t node, uint64_t value) const;
  };

  // The look-up of a node with its next.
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
