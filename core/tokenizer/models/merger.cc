#include "core/tokenizer/models/merger.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/base/pacing.h"

namespace tokenfeed {
namespace {

// A value in a tree is rank << 32 | node, so the least has the lowest rank and is then the
// leftmost.
constexpr uint64_t kNoMerge = uint64_t{MergeTable::kNoRank} << 32;

uint32_t LeavesFor(Span range) { return std::bit_ceil(range.size() + 1); }

}  // namespace

inline void Merger::Word::Set(uint32_t node, uint64_t value) const {
  uint64_t* elements = tree;
  for (size_t at = leaves + node; at > 1; at /= 2) {
    elements[at] = value;
    value = std::min(value, elements[at ^ 1]);
  }
  elements[1] = value;
}

inline uint64_t Merger::Word::Note(uint32_t node, MergeTable::Result merge) const {
  nodes[node].merged = merge.id;
  return uint64_t{merge.rank} << 32 | node;
}

inline void Merger::Lookup::Start(const MergeTable& table, const Word& of, uint32_t at,
                                  TokenId left, TokenId right) {
  table.Start(left, right, probe);
  word = &of;
  node = at;
}

void Merger::Merge(const MergeTable& table, std::span<Piece> pieces, std::span<Span> words) {
  while (!words.empty()) {
    size_t count = 0;
    while (count < std::min(kWordsInStep, words.size()) && words[count].size() <= kPiecesAtOnce)
      ++count;
    if (count > 0) {
      MergeInStep(table, pieces, words.first(count));
    } else {
      MergeInParts(table, pieces, words[count++]);
    }
    words = words.subspan(count);
  }
}

// Merges a long word kPiecesAtOnce pieces at a time. This rests on a property of BPE: a list of
// tokens is the result for the whole word if every two neighbours in it are what merging just their
// own pieces gives. So each new part is merged together with the pieces of the last two tokens so
// far. If the first of those tokens comes out changed, that is redone with twice as many.
void Merger::MergeInParts(const MergeTable& table, std::span<Piece> pieces, Span& word) {
  Buffer<Piece> tokens;  // Their spans are ranges of `pieces`.
  Buffer<Piece> part;
  for (uint32_t done = word.start; done < word.end; done = tokens.back().span.end) {
    const uint32_t end = std::min(word.end, done + kPiecesAtOnce);
    for (size_t redone = 2;; redone *= 2) {
      const size_t kept = tokens.size() - std::min(redone, tokens.size());
      part.clear();
      for (uint32_t i = kept > 0 ? tokens[kept].span.start : word.start; i < end; ++i) {
        CheckpointNear(i);
        part.push_back({pieces[i].id, {i, i + 1}});
      }
      Span merged{0, static_cast<uint32_t>(part.size())};
      MergeInStep(table, part, {&merged, 1});
      if (kept > 0 && part[0] != tokens[kept]) continue;
      tokens.resize(kept);
      PacedAppend(tokens, std::span(part).first(merged.end));
      break;
    }
  }
  word.end = word.start;
  for (const auto [id, range] : tokens) {
    CheckpointNear(word.end);
    pieces[word.end++] = {id, {pieces[range.start].span.start, pieces[range.end - 1].span.end}};
  }
}

void Merger::MergeInStep(const MergeTable& table, std::span<Piece> pieces, std::span<Span> ranges) {
  Link(pieces, ranges);
  RankFirstPairs(table, ranges);

  // Trees of one height go together, so that the loops over their levels are predictable.
  std::array<const Word*, kWordsInStep + 1> active;
  size_t count = 0;
  for (uint32_t leaves = 1; count < ranges.size(); leaves *= 2) {
    for (const Word& word : std::span(words_).first(ranges.size())) {
      active[count] = &word;
      count += word.leaves == leaves ? 1 : 0;
    }
  }
  for (; count > 0; count = Step(table, {active.data(), count})) Checkpoint();

  for (size_t i = 0; i < ranges.size(); ++i) {
    const Node* nodes = words_[i].nodes;
    Piece* own = pieces.data() + ranges[i].start;
    uint32_t kept = 0;
    for (uint32_t node = 1; node <= ranges[i].size(); node = nodes[node].next) {
      own[kept++] = {nodes[node].id,
                     {own[node - 1].span.start, own[nodes[node].next - 2].span.end}};
    }
    ranges[i].end = ranges[i].start + kept;
  }
}

void Merger::Link(std::span<const Piece> pieces, std::span<const Span> ranges) {
  size_t node_count = 0;
  size_t leaf_count = 0;
  for (const Span range : ranges) {
    node_count += range.size() + 2;
    leaf_count += LeavesFor(range);
  }
  nodes_.clear();
  trees_.clear();
  Node* nodes = nodes_.Extend(node_count);
  uint64_t* tree = trees_.Extend(2 * leaf_count);
  std::fill_n(tree, 2 * leaf_count, kNoMerge);
  for (size_t i = 0; i < ranges.size(); ++i) {
    const uint32_t size = ranges[i].size();
    words_[i] = {nodes, tree, LeavesFor(ranges[i])};
    nodes[0] = nodes[size + 1] = {kNoToken, kNoToken, 0, 1};
    for (uint32_t node = 1; node <= size; ++node) {
      nodes[node] = {pieces[ranges[i].start + node - 1].id, kNoToken, node - 1, node + 1};
    }
    nodes += size + 2;
    tree += size_t{2} * words_[i].leaves;
  }
}

void Merger::RankFirstPairs(const MergeTable& table, std::span<const Span> ranges) {
  size_t count = 0;
  const auto finish = [&] {
    const std::span lookups(lookups_.data(), std::exchange(count, 0));
    for (Lookup& lookup : lookups) table.Advance(lookup.probe);
    for (const auto& [probe, word, node] : lookups) {
      word->tree[word->leaves + node] = word->Note(node, probe.Read());
    }
  };
  for (size_t i = 0; i < ranges.size(); ++i) {
    const Word word = words_[i];
    for (uint32_t node = 1, size = ranges[i].size(); node < size; ++node) {
      const TokenId left = word.nodes[node].id;
      const TokenId right = word.nodes[node + 1].id;
      if (MergeTable::AreLow(left, right)) {
        word.tree[word.leaves + node] = word.Note(node, table.FindLow(left, right));
        continue;
      }
      lookups_[count++].Start(table, words_[i], node, left, right);
      if (count == lookups_.size()) finish();
    }
  }
  finish();
  for (const Word word : std::span(words_).first(ranges.size())) {
    for (size_t at = word.leaves; --at > 0;) {
      word.tree[at] = std::min(word.tree[2 * at], word.tree[2 * at + 1]);
    }
  }
}

// Makes one merge in each word that has one left, moves those to the front, and returns their
// number.
size_t Merger::Step(const MergeTable& table, std::span<const Word*> active) {
  size_t count = 0;
  for (const Word* word : active) {
    active[count] = word;
    count += word->tree[1] < kNoMerge ? 1 : 0;
  }
  Lookup* out = lookups_.data();
  for (const Word* word : active.first(count)) {
    Node* nodes = word->nodes;
    const auto at = static_cast<uint32_t>(word->tree[1]);
    const auto [id, merged, before, absorbed] = nodes[at];
    const uint32_t after = nodes[absorbed].next;
    nodes[at].id = merged;
    nodes[at].next = after;
    nodes[after].previous = at;
    out++->Start(table, *word, before, nodes[before].id, merged);
    out++->Start(table, *word, at, merged, nodes[after].id);
    word->Set(absorbed, kNoMerge);
  }
  const std::span lookups(lookups_.data(), out);
  for (Lookup& lookup : lookups) table.Advance(lookup.probe);
  for (const auto& [probe, word, node] : lookups) word->Set(node, word->Note(node, probe.Read()));
  return count;
}

}  // namespace tokenfeed
