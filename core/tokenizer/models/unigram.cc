#include "core/tokenizer/models/unigram.h"

#include <utility>

#include "core/tokenizer/models/tie_breaker.h"

namespace tokenfeed {
namespace {

double UnknownScore(const model_spec::Unigram& spec) {
  constexpr double kUnknownPenalty = 10;
  if (spec.sentencepiece) return spec.sentencepiece->unknown_score;
  return spec.scores.empty() ? 0 : std::ranges::min(spec.scores) - kUnknownPenalty;
}

}  // namespace

template <typename Score>
Unigram<Score>::Unigram(const model_spec::Unigram& spec, const Vocabulary& vocabulary, Trie trie)
    : vocabulary_(vocabulary),
      trie_(std::move(trie)),
      scores_(spec.scores.begin(), spec.scores.end()),
      unknown_score_(static_cast<Score>(UnknownScore(spec))),
      unknown_id_(spec.unk_id),
      looks_up_unknown_(!spec.sentencepiece || spec.sentencepiece->looks_up_unknown),
      bytes_(vocabulary, spec.byte_fallback) {
  vocabulary.ForEach(
      [&](std::string_view text, TokenId) { longest_ = std::max(longest_, text.size()); });
}

template <typename Score>
std::shared_ptr<const TieBreaker> Unigram<Score>::MakeTieBreaker(std::string_view space) const {
  if constexpr (kIsSentencePiece) {
    const auto is_matched = [&](std::string_view text) {
      return !text.empty() && trie_.LongestPrefix(text).size == text.size();
    };
    // Settle must be able to tell from a token's id whether it stands for unknown characters.
    bool suits = is_matched(space) && !looks_up_unknown_;
    std::vector<std::optional<float>> scores(scores_.size());
    vocabulary_.ForEach([&](std::string_view text, TokenId id) {
      if (!is_matched(text)) return;
      scores[id] = scores_[id];
      const bool is_byte = text.starts_with("<0x");
      suits =
          suits && id != unknown_id_ && !is_byte && text.find(space, 1) == std::string_view::npos;
    });
    if (suits) return std::make_shared<const TieBreaker>(*this, space, scores, unknown_score_);
  }
  return nullptr;
}

template <typename Score>
absl::Status Unigram<Score>::AppendBestPath(std::string_view word, const ModelScratch& scratch,
                                            Buffer<Piece>& pieces) const {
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

template <typename Score>
absl::Status Unigram<Score>::AppendUnknownBackwards(std::string_view word, Span run,
                                                    Buffer<Piece>& pieces) const {
  const std::string_view text = run.In(word);
  if (const auto id = looks_up_unknown_ ? vocabulary_.Find(text) : std::nullopt) {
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

template <typename Score>
uint32_t Unigram<Score>::StartOf(TokenId id, uint32_t end, std::string_view word) const {
  return id == kUnknownChar ? utf8::Floor(word, end - 1) : end - vocabulary_.TextOf(id)->size();
}

template class Unigram<float>;
template class Unigram<double>;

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
