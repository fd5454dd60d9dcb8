#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/trie.h"
#include "core/text/utf8.h"
#include "core/tokenizer/models/fallbacks.h"
#include "core/tokenizer/models/model.h"

namespace tokenfeed {

// Splits a word into the tokens whose scores have the highest sum, by the Viterbi algorithm.
// `Score` is what sums are rounded to, which decides near ties: float for SentencePiece, and double
// for `tokenizers`. MakeModel makes one.
template <typename Score>
class Unigram final : public Model {
 public:
  // SentencePiece keeps its floats precise by counting from 0 again once a sum is past this.
  static constexpr float kLargestSum = 100'000;

  Unigram(const model_spec::Unigram& spec, const Vocabulary& vocabulary, Trie trie);

  absl::Status Split(std::string_view word, ModelScratch& scratch,
                     Buffer<Piece>& pieces) const override {
    return SplitAfter(0, word, scratch, pieces, [](size_t, size_t, Score) {}).status();
  }

  // Split, for the rest of a longer word whose tokens so far have scores that add up to `sum`.
  // Returns the sum at the end. Calls `observe(start, end, score)` for each token or unknown
  // character that could be in the result, in the order of their starts.
  template <typename Observer>
  absl::StatusOr<Score> SplitAfter(Score sum, std::string_view word, ModelScratch& scratch,
                                   Buffer<Piece>& pieces, Observer observe) const {
    sum = FindPaths(sum, word, scratch, observe);
    TF_RETURN_IF_ERROR(AppendBestPath(word, scratch, pieces));
    return sum;
  }

  std::shared_ptr<const TieBreaker> MakeTieBreaker(std::string_view space) const override;

  std::optional<TokenId> unknown_id() const override { return unknown_id_; }
  bool unknown_shows_source() const override { return true; }

 private:
  static constexpr TokenId kUnreached = kNoToken;
  static constexpr TokenId kUnknownChar = kNoToken - 1;
  static constexpr bool kIsSentencePiece = std::is_same_v<Score, float>;

  static void Rebase(Score base, std::span<double> sums) {
    if (std::abs(base) <= kLargestSum) return;
    for (double& sum : sums) sum = static_cast<Score>(sum) - base;
  }

  template <typename Observer>
  Score FindPaths(Score start, std::string_view word, ModelScratch& scratch,
                  Observer observe) const {
    const size_t ring = std::bit_ceil(std::min(longest_, word.size()) + 1);
    scratch.sums.clear();
    scratch.sums.Append(ring, start);
    scratch.last_pieces.clear();
    PacedAppend(scratch.last_pieces, word.size() + 1, kUnreached);
    double* sums = scratch.sums.data();
    TokenId* last_pieces = scratch.last_pieces.data();
    for (uint32_t at = 0; at < word.size();) {
      CheckpointNear(at);
      if constexpr (kIsSentencePiece) Rebase(sums[at & (ring - 1)], scratch.sums);
      const auto so_far = static_cast<Score>(sums[at & (ring - 1)]);
      // Of equal sums the first stays, which is the one with the longest last piece.
      const auto offer = [&](size_t size, TokenId id, Score score) {
        observe(at, at + size, score);
        double& best = sums[(at + size) & (ring - 1)];
        if (last_pieces[at + size] == kUnreached || score + so_far > best) {
          best = score + so_far;
          last_pieces[at + size] = id;
        }
      };
      const uint32_t char_size = utf8::SizeOf(word[at]);
      bool known = false;
      trie_.ForEachPrefix(word.substr(at), [&](size_t size, TokenId id) {
        offer(size, id, scores_[id]);
        known = known || size == char_size;
      });
      if (!known) offer(char_size, kUnknownChar, unknown_score_);
      at += char_size;
    }
    return static_cast<Score>(sums[word.size() & (ring - 1)]);
  }

  absl::Status AppendBestPath(std::string_view word, const ModelScratch& scratch,
                              Buffer<Piece>& pieces) const;
  absl::Status AppendUnknownBackwards(std::string_view word, Span run, Buffer<Piece>& pieces) const;
  uint32_t StartOf(TokenId id, uint32_t end, std::string_view word) const;
  bool IsUnknown(TokenId id) const { return id == kUnknownChar || id == unknown_id_; }

  const Vocabulary& vocabulary_;
  Trie trie_;
  size_t longest_ = 4;  // Of the tokens and characters, in bytes.
  std::vector<Score> scores_;
  Score unknown_score_;
  std::optional<TokenId> unknown_id_;
  bool looks_up_unknown_;
  ByteTokens bytes_;
};

}  // namespace tokenfeed
