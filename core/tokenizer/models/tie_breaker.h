#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/text/byte_set.h"
#include "core/tokenizer/models/fragmenter.h"
#include "core/tokenizer/models/model.h"

namespace tokenfeed {

template <typename Score>
class Unigram;

// Lets the word cache serve a SentencePiece unigram model, exactly.
//
// Such a model takes a whole text as one word, and adds up its scores as floats. Where two splits
// score nearly the same, as "0"+"00" and "00"+"0" do, the winner depends on how the sum of all the
// text before was rounded. So the text is cut into fragments at its spaces, and Propose gives the
// tokens of each fragment that no rounding could change, which may be cached. Settle then adds up
// the scores along the text, and splits the other fragments with the true sum.
//
// All text here has plain spaces, where the model's has its mark. Immutable and thread-safe.
class TieBreaker final : public Fragmenter {
 public:
  // `model` must outlive this. Its tokens must have `mark` only at their start, and `mark` itself
  // must be one. `scores` has the score of each token that is matched to text, and nothing for the
  // others, which stand for unknown characters.
  TieBreaker(const Unigram<float>& model, std::string_view mark,
             std::span<const std::optional<float>> scores, float unknown_score);

  // Cuts before each space and each mark.
  void FindCuts(std::string_view text, Buffer<uint32_t>& cuts) const override;

  // Appends the pieces of a fragment, or if those are in doubt, one kNoToken that covers it.
  absl::Status Propose(std::string_view fragment, ModelScratch& scratch,
                       Buffer<Piece>& pieces) const;

  // Takes what was proposed for all the fragments of `text`, with spans of `text`, and appends the
  // true pieces.
  absl::Status Settle(std::string_view text, std::span<const TokenId> ids,
                      std::span<const Span> spans, ModelScratch& scratch,
                      Buffer<Piece>& pieces) const;

 private:
  // A longer fragment, with its mark, is always in doubt.
  static constexpr size_t kMaxSureBytes = 64;

  bool StartsFragment(std::string_view text, size_t at) const {
    return at == 0 || text[at] == ' ' || text.substr(at).starts_with(mark_);
  }

  template <typename Observer>
  absl::StatusOr<float> SplitAfter(float sum, std::string_view text, Span fragment,
                                   ModelScratch& scratch, Buffer<Piece>& pieces,
                                   Observer observe) const;

  const Unigram<float>& model_;
  std::string mark_;
  ByteSet first_bytes_;        // Of a space and the mark.
  std::vector<float> scores_;  // By id; NaN for a token that stands for unknown characters.
  float unknown_score_;
  // No fragment that is not in doubt can take a sum from here past Unigram::kLargestSum.
  float safe_sum_;
};

}  // namespace tokenfeed
