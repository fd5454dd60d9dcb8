#include "core/tokenizer/spelled_model.h"

#include <utility>

#include "core/base/status.h"
#include "core/text/utf8.h"
#include "core/tokenizer/models/fallbacks.h"

namespace tokenfeed {
namespace {

Span WholeCharacters(std::string_view text, Span span) {
  return {static_cast<uint32_t>(utf8::Floor(text, span.start)),
          static_cast<uint32_t>(utf8::Ceil(text, span.end))};
}

}  // namespace

SpelledModel::SpelledModel(std::vector<Respelling> respellings, std::unique_ptr<const Model> model)
    : respellings_(std::move(respellings)),
      model_(std::move(model)),
      bytes_only_(respellings_.size() == 1 && respellings_[0].kind == Respelling::Kind::kBytes) {}

absl::Status SpelledModel::Split(std::string_view word, const Care& care, Scratch& scratch,
                                 Buffer<Piece>& pieces) const {
  pieces.clear();
  if (bytes_only_ && care.forbidden == nullptr && model_->SplitBytes(word, scratch.model, pieces)) {
    for (Piece& piece : pieces) piece.span = WholeCharacters(word, piece.span);
    return absl::OkStatus();
  }

  scratch.spelled.Reset(word, true);
  for (const Respelling& respelling : respellings_) {
    Rewriter rewriter = scratch.spelled.Begin();
    respelling.Apply({0, static_cast<uint32_t>(rewriter.input().size())}, rewriter);
    scratch.spelled.Commit(rewriter);
  }
  const std::string_view spelled = scratch.spelled.text();
  const Span whole{0, static_cast<uint32_t>(spelled.size())};
  TF_RETURN_IF_ERROR(care.forbidden != nullptr
                         ? SplitWithout(*care.forbidden, spelled, whole, scratch.model, pieces)
                         : model_->Split(spelled, scratch.model, pieces));

  scratch.spans.resize(pieces.size());
  for (size_t i = 0; i < pieces.size(); ++i) {
    scratch.spans[i] = WholeCharacters(spelled, pieces[i].span);
    if (care.texts != nullptr && pieces[i].id == model_->unknown_id()) {
      care.texts->Add(care.first_index + i, scratch.spans[i].In(spelled));
    }
  }
  scratch.spelled.MapBack(scratch.spans);
  for (size_t i = 0; i < pieces.size(); ++i) pieces[i].span = scratch.spans[i];
  return absl::OkStatus();
}

// Splits the text of each forbidden token again, as two halves.
absl::Status SpelledModel::SplitWithout(const Lexicon& forbidden, std::string_view text, Span range,
                                        ModelScratch& scratch, Buffer<Piece>& pieces) const {
  Buffer<Piece> usual;
  TF_RETURN_IF_ERROR(model_->Split(range.In(text), scratch, usual));
  for (const Piece& piece : usual) {
    const Span span =
        WholeCharacters(text, {range.start + piece.span.start, range.start + piece.span.end});
    if (!forbidden.IsSpecial(piece.id) || piece.id == model_->unknown_id()) {
      pieces.push_back({piece.id, span});
      continue;
    }
    const Span around_middle =
        WholeCharacters(text, {span.start + span.size() / 2, span.start + span.size() / 2});
    const uint32_t middle =
        around_middle.start > span.start ? around_middle.start : around_middle.end;
    if (middle == span.start || middle == span.end) {
      TF_RETURN_IF_ERROR(AppendUnknown(model_->unknown_id(), span, pieces));
      continue;
    }
    TF_RETURN_IF_ERROR(SplitWithout(forbidden, text, {span.start, middle}, scratch, pieces));
    TF_RETURN_IF_ERROR(SplitWithout(forbidden, text, {middle, span.end}, scratch, pieces));
  }
  return absl::OkStatus();
}

std::optional<std::string> SpelledModel::Unspell(std::string_view token) const {
  std::optional<std::string> word(token);
  for (size_t i = respellings_.size(); word && i-- > 0;) word = respellings_[i].Undo(*word);
  return word;
}

}  // namespace tokenfeed
