// The tokens whose scores have the highest sum, found by the Viterbi algorithm.

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/trie.h"
#include "core/text/utf8.h"
#include "core/tokenizer/models/fallbacks.h"
#include "core/tokenizer/models/model.h"

namespace tokenfeed {
namespace {

// `Score` is what sums are rounded to, which decides near ties.
template <typename Score>
class Unigram final : public Model {
 public:
  Unigram(const model_spec::Unigram& spec, const Vocabulary& vocabulary, Trie trie)
      : vocabulary_(vocabulary),
        trie_(std::move(trie)),
        scores_(spec.scores.begin(), spec.scores.end()),
        unknown_score_(UnknownScore(spec)),
        unknown_id_(spec.unk_id),
        looks_up_unknown_(!spec.sentencepiece || spec.sentencepiece->looks_up_unknown),
        bytes_(vocabulary, spec.byte_fallback) {
    vocabulary.ForEach(
        [&](std::string_view text, TokenId) { longest_ = std::max(longest_, text.size()); });
  }

  absl::Status Split(std::string_view word, ModelScratch& scratch,
                     Buffer<Piece>& pieces) const override {
    FindPaths(word, scratch);
    const Buffer<TokenId>& last = scratch.last_pieces;
    const size_t first = pieces.size();
    for (uint32_t end = word.size(); end > 0;) {
      CheckpointNear(pieces.size());
      Span span{StartOf(last[end], end, word), end};
      if (IsUnknown(last[end])) {
        while (span.start > 0 && IsUnknown(last[span.start])) {
          Checkpoint();
          span.start = StartOf(last[span.start], span.start, word);
        }
        Checkpoint();
        TF_RETURN_IF_ERROR(AppendUnknownBackwards(word, span, pieces));
      } else {
        pieces.push_back({last[end], span});
      }
      end = span.start;
    }
    PacedReverse(std::span(pieces).subspan(first));
    return absl::OkStatus();
  }

  std::optional<TokenId> unknown_id() const override { return unknown_id_; }
  bool unknown_shows_source() const override { return true; }

 private:
  static constexpr double kUnknownPenalty = 10;
  static constexpr TokenId kUnreached = kNoToken;
  static constexpr TokenId kUnknownChar = kNoToken - 1;
  static constexpr bool kIsSentencePiece = std::is_same_v<Score, float>;

  static Score UnknownScore(const model_spec::Unigram& spec) {
    if (spec.sentencepiece) return spec.sentencepiece->unknown_score;
    return spec.scores.empty() ? 0 : std::ranges::min(spec.scores) - kUnknownPenalty;
  }

  // Keeps floats precise in a long text, by counting from `base` once that is large.
  static void Rebase(Score base, std::span<double> sums) {
    constexpr double kLargestSum = 100'000;
    if (std::abs(base) <= kLargestSum) return;
    for (double& sum : sums) sum = static_cast<Score>(sum) - base;
  }

  bool IsUnknown(TokenId id) const { return id == kUnknownChar || id == unknown_id_; }

  uint32_t StartOf(TokenId id, uint32_t end, std::string_view word) const {
    return id == kUnknownChar ? utf8::Floor(word, end - 1) : end - vocabulary_.TextOf(id)->size();
  }

  void FindPaths(std::string_view word, ModelScratch& scratch) const {
    const size_t ring = std::bit_ceil(std::min(longest_, word.size()) + 1);
    scratch.sums.clear();
    scratch.sums.Append(ring, 0);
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
  }

  absl::Status AppendUnknownBackwards(std::string_view word, Span run,
                                      Buffer<Piece>& pieces) const {
    const std::string_view text = run.In(word);
    if (const std::optional<TokenId> id = vocabulary_.Find(text); id && looks_up_unknown_) {
      pieces.push_back({*id, run});
    } else if (bytes_.Cover(text)) {
      for (size_t i = text.size(); i-- > 0;) {
        CheckpointNear(i);
        pieces.push_back({bytes_.IdOf(text[i]), run});
      }
    } else {
      return AppendUnknown(unknown_id_, run, pieces);
    }
    return absl::OkStatus();
  }

  const Vocabulary& vocabulary_;
  Trie trie_;
  size_t longest_ = 4;  // Of the tokens and characters, in bytes.
  std::vector<Score> scores_;
  Score unknown_score_;
  std::optional<TokenId> unknown_id_;
  bool looks_up_unknown_;
  ByteTokens bytes_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<const Model>> MakeModel(const model_spec::Unigram& spec,
                                                       const Vocabulary& vocabulary) {
  if (spec.scores.size() < vocabulary.id_limit()) return InvalidArgument("a token has no score");
  if (spec.unk_id && !vocabulary.TextOf(*spec.unk_id)) {
    return InvalidArgument("unk_id %d is not in the vocabulary", *spec.unk_id);
  }
  std::vector<Trie::Entry> entries;
  vocabulary.ForEach([&](std::string_view text, TokenId id) {
    if (!spec.sentencepiece || spec.sentencepiece->matched[id]) entries.emplace_back(text, id);
  });
  TF_ASSIGN_OR_RETURN(Trie trie, Trie::Build(std::move(entries)));
  if (spec.sentencepiece) {
    return std::make_unique<const Unigram<float>>(spec, vocabulary, std::move(trie));
  }
  return std::make_unique<const Unigram<double>>(spec, vocabulary, std::move(trie));
}

}  // namespace tokenfeed
