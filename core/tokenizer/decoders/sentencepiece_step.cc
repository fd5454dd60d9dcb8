#include <utility>

#include "core/base/pacing.h"
#include "core/text/utf8.h"
#include "core/tokenizer/decoders/step.h"
#include "core/tokenizer/models/fallbacks.h"

namespace tokenfeed {
namespace {

using LeadingSpace = decoder_spec::SentencePiece::LeadingSpace;

// StepState::held has the bytes of byte tokens that are not written yet. StepState::started is set
// once no more leading spaces are to be dropped.
class SentencePiece final : public DecodeStep {
 public:
  explicit SentencePiece(decoder_spec::SentencePiece spec) : spec_(std::move(spec)) {}

  absl::Status Run(const StringList& in, bool last, StepState& state,
                   StringList& out) const override {
    out.push_back("");
    for (size_t i = 0; i < in.size(); ++i) {
      CheckpointNear(i);
      if (const auto byte = spec_.byte_fallback ? ByteTokens::Parse(in[i]) : std::nullopt) {
        state.Hold(*byte);
        state.started = true;
      } else {
        FlushBytes(state.held.size(), state, out);
        if (!in[i].empty()) AppendPiece(in[i], state, out);
      }
    }
    FlushBytes(state.held.size() - (last ? 0 : utf8::IncompleteSuffix(state.held)), state, out);
    return absl::OkStatus();
  }

 private:
  // Each byte that is part of no character becomes U+FFFD.
  static void FlushBytes(size_t size, StepState& state, StringList& out) {
    if (size == 0) return;
    for (std::string_view rest(state.held.data(), size); !rest.empty();) {
      Checkpoint();
      const size_t valid = utf8::ValidPrefix(rest);
      out.ExtendBack(valid > 0 ? rest.substr(0, valid) : utf8::kReplacementCharacter);
      rest.remove_prefix(valid > 0 ? valid : 1);
    }
    state.held.erase(0, size);
  }

  void AppendPiece(std::string_view piece, StepState& state, StringList& out) const {
    if (piece == spec_.unk_token) {
      out.ExtendBack(spec_.unk_surface);
      state.started |= !spec_.unk_surface.empty();
      return;
    }
    if (!state.started && spec_.leading_space != LeadingSpace::kKeep &&
        piece.starts_with(kSentencePieceSpace)) {
      piece.remove_prefix(kSentencePieceSpace.size());
    }
    state.started |= !piece.empty() || spec_.leading_space == LeadingSpace::kDropOne;
    for (size_t at = 0; (at = piece.find(kSentencePieceSpace)) != std::string_view::npos;) {
      out.ExtendBack(piece.substr(0, at));
      out.ExtendBack(" ");
      piece.remove_prefix(at + kSentencePieceSpace.size());
    }
    out.ExtendBack(piece);
  }

  decoder_spec::SentencePiece spec_;
};

}  // namespace

std::unique_ptr<const DecodeStep> SentencePieceStep(const decoder_spec::SentencePiece& spec) {
  return std::make_unique<const SentencePiece>(spec);
}

}  // namespace tokenfeed
