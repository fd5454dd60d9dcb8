// The tokens whose scores have the highest sum, found by the Viterbi algorithm.

#include <algorithm>
#include <cmath>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/text/trie.h"
#include "core/text/utf8.h"
#include "core/tokenizer/models/fallbacks.h"
#include "core/tokenizer/models/model.h"

namespace tokenfeed {
namespace {

using Path = ModelScratch::Path;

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
        bytes_(vocabulary, spec.byte_fallback) {
    vocabulary.ForEach(
        [&](std::string_view text, TokenId) { longest_ = std::max(longest_, text.size()); });
  }

  absl::Status Split(std::string_view word, ModelScratch& scratch,
                     Buffer<Piece>& pieces) const override {
    FindPaths(word, scratch.paths);
    const size_t first = pieces.size();
    for (uint32_t end = word.size(); end > 0;) {
      const Path& last = scratch.paths[end];
      Span span{last.start, end};
      if (IsUnknown(last.id)) {
        while (span.start > 0 && IsUnknown(scratch.paths[span.start].id)) {
          span.start = scratch.paths[span.start].start;
        }
        TF_RETURN_IF_ERROR(AppendUnknownBackwards(word, span, pieces));
      } else {
        pieces.push_back({last.id, span});
      }
      end = span.start;
    }
    std::reverse(pieces.begin() + first, pieces.end());
    return absl::OkStatus();
  }

  std::optional<TokenId> unknown_id() const override { return unknown_id_; }
  bool unknown_shows_source() const override { return true; }

 private:
  static constexpr double kUnknownPenalty = 10;
  static constexpr uint32_t kUnreached = ~uint32_t{0};
  static constexpr bool kIsSentencePiece = std::is_same_v<Score, float>;

  static Score UnknownScore(const model_spec::Unigram& spec) {
    if (spec.sentencepiece) return spec.sentencepiece->unknown_score;
    return spec.scores.empty() ? 0 : std::ranges::min(spec.scores) - kUnknownPenalty;
  }

  // Keeps floats precise in a long text, by counting from the first of `paths` once that is large.
  void Rebase(std::span<Path> paths) const {
    constexpr double kLargestSum = 100'000;
    if (std::abs(paths[0].score) <= kLargestSum) return;
    const auto base = static_cast<Score>(paths[0].score);
    for (Path& path : paths.first(std::min(paths.size(), longest_))) {
      path.score = static_cast<Score>(path.score) - base;
    }
  }

  bool IsUnknown(TokenId id) const { return id == unknown_id_.value_or(kNoToken); }

  void FindPaths(std::string_view word, Buffer<Path>& buffer) const {
    buffer.clear();
    buffer.Append(word.size() + 1, {0, kUnreached, 0});
    Path* paths = buffer.data();
    for (uint32_t at = 0; at < word.size();) {
      if constexpr (kIsSentencePiece) Rebase({paths + at, buffer.end()});
      const auto so_far = static_cast<Score>(paths[at].score);
      // Of equal sums the first stays, which is the one with the longest last piece.
      const auto offer = [&](size_t size, TokenId id, Score score) {
        Path& path = paths[at + size];
        if (path.start == kUnreached || score + so_far > path.score)
          path = {score + so_far, at, id};
      };
      const uint32_t char_size = utf8::SizeOf(word[at]);
      bool known = false;
      trie_.ForEachPrefix(word.substr(at), [&](size_t size, TokenId id) {
        offer(size, id, scores_[id]);
        known = known || size == char_size;
      });
      if (!known) offer(char_size, unknown_id_.value_or(kNoToken), unknown_score_);
      at += char_size;
    }
  }

  absl::Status AppendUnknownBackwards(std::string_view word, Span run,
                                      Buffer<Piece>& pieces) const {
    const std::string_view text = run.In(word);
    if (const std::optional<TokenId> id = vocabulary_.Find(text); id && !kIsSentencePiece) {
      pieces.push_back({*id, run});
    } else if (bytes_.Cover(text)) {
      for (size_t i = text.size(); i-- > 0;) pieces.push_back({bytes_.IdOf(text[i]), run});
    } else {
      return AppendUnknown(unknown_id_, run, pieces);
    }
    return absl::OkStatus();
  }

  const Vocabulary& vocabulary_;
  Trie trie_;
  size_t longest_ = 1;  // Of the tokens, in bytes.
  std::vector<Score> scores_;
  Score unknown_score_;
  std::optional<TokenId> unknown_id_;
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
