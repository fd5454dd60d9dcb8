#include "core/tokenizer/models/tie_breaker.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/text/byte_finder.h"
#include "core/tokenizer/models/unigram.h"

namespace tokenfeed {
namespace {

// The most by which a float below 2^17 is rounded, and a little for the doubles that bound it.
constexpr double kRounding = 1.001 / 256;
static_assert(Unigram<float>::kLargestSum < 1 << 17);

// Bounds on the rounded sums of all the ways to split a fragment up to some position.
struct SumBounds {
  static constexpr double kNone = -std::numeric_limits<double>::infinity();

  // Adds the ways that end with a token of `score` after those of `before`.
  void Extend(const SumBounds& before, double score) {
    const double most = before.highest_most + score + kRounding;
    second_most = std::max(
        {second_most, std::min(highest_most, most), before.second_most + score + kRounding});
    highest_most = std::max(highest_most, most);
    highest_least = std::max(highest_least, before.highest_least + score - kRounding);
  }

  // Whether one way beats all the others, however they are rounded.
  bool HasWinner() const { return highest_least > second_most; }

  double highest_least = kNone;
  double highest_most = kNone;
  double second_most = kNone;
};

}  // namespace

TieBreaker::TieBreaker(const Unigram<float>& model, std::string_view mark,
                       std::span<const std::optional<float>> scores, float unknown_score)
    : model_(model), mark_(mark), first_bytes_(" "), unknown_score_(unknown_score) {
  first_bytes_.Add(mark.front());
  float largest = std::abs(unknown_score);
  for (const std::optional<float>& score : scores) {
    scores_.push_back(score.value_or(std::numeric_limits<float>::quiet_NaN()));
    largest = std::max(largest, std::abs(score.value_or(0)));
  }
  safe_sum_ = Unigram<float>::kLargestSum - kMaxSureBytes * (largest + 1);
}

void TieBreaker::FindCuts(std::string_view text, Buffer<uint32_t>& cuts) const {
  ByteFinder finder(text, first_bytes_);
  for (size_t at = finder.Next(1); at < text.size(); at = finder.Next(at + 1)) {
    if (StartsFragment(text, at)) cuts.push_back(at);
  }
}

// Appends the pieces of a fragment of `text`, with spans of `text`.
template <typename Observer>
absl::StatusOr<float> TieBreaker::SplitAfter(float sum, std::string_view text, Span fragment,
                                             ModelScratch& scratch, Buffer<Piece>& pieces,
                                             Observer observe) const {
  std::string_view spelled = fragment.In(text);
  if (spelled.front() == ' ') spelled = scratch.text.assign(mark_).append(spelled.substr(1));
  const size_t first = pieces.size();
  TF_ASSIGN_OR_RETURN(sum, model_.SplitAfter(sum, spelled, scratch, pieces, observe));
  const uint32_t shift = fragment.end - spelled.size();
  const auto place = [&](uint32_t at) { return at == 0 ? fragment.start : at + shift; };
  PacedForEach(std::span(pieces).subspan(first), [&](Piece& piece) {
    piece.span = {place(piece.span.start), place(piece.span.end)};
  });
  return sum;
}

absl::Status TieBreaker::Propose(std::string_view fragment, ModelScratch& scratch,
                                 Buffer<Piece>& pieces) const {
  const Span whole{0, static_cast<uint32_t>(fragment.size())};
  if (fragment.size() + mark_.size() <= kMaxSureBytes) {
    std::array<SumBounds, kMaxSureBytes + 1> bounds;
    bounds[0] = {0, 0};
    size_t last = 0;
    const auto observe = [&](size_t start, size_t end, float score) {
      bounds[end].Extend(bounds[start], score);
      last = std::max(last, end);
    };
    const size_t first = pieces.size();
    TF_RETURN_IF_ERROR(SplitAfter(0, fragment, whole, scratch, pieces, observe).status());
    if (bounds[last].HasWinner()) return absl::OkStatus();
    pieces.resize(first);
  }
  pieces.push_back({kNoToken, whole});
  return absl::OkStatus();
}

absl::Status TieBreaker::Settle(std::string_view text, std::span<const TokenId> ids,
                                std::span<const Span> spans, ModelScratch& scratch,
                                Buffer<Piece>& pieces) const {
  pieces.Room(ids.size());
  float sum = 0;
  for (size_t i = 0; i < ids.size(); ++i) {
    CheckpointAt(i);
    Span span = spans[i];
    // Byte tokens all have the span of their run of unknown characters.
    const auto repeats = [&](size_t token) {
      return token > 0 && spans[token - 1] == spans[token];
    };
    const auto opens = [&](size_t token) {
      return !repeats(token) && StartsFragment(text, spans[token].start);
    };
    if (ids[i] == kNoToken || (std::abs(sum) > safe_sum_ && opens(i))) [[unlikely]] {
      Checkpoint();
      while (i + 1 < ids.size() && !opens(i + 1)) span.end = spans[++i].end;
      const auto ignore = [](size_t, size_t, float) {};
      TF_ASSIGN_OR_RETURN(sum, SplitAfter(sum, text, span, scratch, pieces, ignore));
      continue;
    }
    pieces.push_back({ids[i], span});
    if (const float score = scores_[ids[i]]; !std::isnan(score)) {
      sum += score;
    } else if (!repeats(i)) {
      for (size_t at = span.start; at < span.end; at += utf8::SizeOf(text[at])) {
        sum += unknown_score_;
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace tokenfeed
