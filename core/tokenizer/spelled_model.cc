#include "core/tokenizer/spelled_model.h"

#include <algorithm>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/utf8.h"
#include "core/tokenizer/models/fallbacks.h"
#include "core/tokenizer/models/tie_breaker.h"

namespace tokenfeed {
namespace {

Span WholeCharacters(std::string_view text, Span span) {
  return {static_cast<uint32_t>(utf8::Floor(text, span.start)),
          static_cast<uint32_t>(utf8::Ceil(text, span.end))};
}

// Turns the pieces' spans of the spelled word into whole characters of the word itself.
void MapBack(std::span<Piece> pieces, SpelledModel::Scratch& scratch) {
  scratch.spans.clear();
  PacedForEach(pieces, [&](const Piece& piece) {
    scratch.spans.push_back(WholeCharacters(scratch.spelled.text(), piece.span));
  });
  scratch.spelled.MapBack(scratch.spans);
  const Span* span = scratch.spans.data();
  PacedForEach(pieces, [&](Piece& piece) { piece.span = *span++; });
}

}  // namespace

SpelledModel::SpelledModel(std::vector<Respelling> respellings, std::unique_ptr<const Model> model,
                           bool takes_whole_texts)
    : respellings_(std::move(respellings)),
      model_(std::move(model)),
      shortcut_(respellings_.size() == 1 ? model_->MakeShortcut(respellings_[0]) : nullptr) {
  if (takes_whole_texts && respellings_.size() == 1 &&
      respellings_[0].kind == Respelling::Kind::kMarkSpaces) {
    tie_breaker_ = model_->MakeTieBreaker(respellings_[0].marker);
  }
}

std::shared_ptr<const Fragmenter> SpelledModel::fragmenter() const {
  return shortcut_ ? shortcut_->fragmenter() : tie_breaker_;
}

absl::Status SpelledModel::Split(std::string_view word, const SplitOptions& options,
                                 Scratch& scratch, Buffer<Piece>& pieces) const {
  pieces.clear();
  TF_RETURN_IF_ERROR(Spell(word, scratch));
  const std::string_view spelled = scratch.spelled.text();
  TF_RETURN_IF_ERROR(
      SplitSpelled(options.forbidden, {0, static_cast<uint32_t>(spelled.size())}, scratch, pieces));
  for (size_t i = 0; options.overrides != nullptr && i < pieces.size(); ++i) {
    Checkpoint();
    if (pieces[i].id != model_->unknown_id()) continue;
    options.overrides->Add(options.first_index + i, pieces[i].span.In(spelled));
  }
  MapBack(pieces, scratch);
  return absl::OkStatus();
}

absl::Status SpelledModel::Start(std::string_view word, Scratch& scratch,
                                 Buffer<Piece>& pieces) const {
  if (shortcut_ != nullptr && word.size() <= kMaxWordBytes && shortcut_->Start(word, pieces)) {
    return absl::OkStatus();
  }
  if (tie_breaker_ != nullptr && word.size() <= kMaxWordBytes) {
    return tie_breaker_->Propose(word, scratch.model, pieces);
  }
  const size_t first = pieces.size();
  TF_RETURN_IF_ERROR(Spell(word, scratch));
  TF_RETURN_IF_ERROR(model_->Split(scratch.spelled.text(), scratch.model, pieces));
  MapBack(std::span(pieces).subspan(first), scratch);
  return absl::OkStatus();
}

void SpelledModel::Finish(std::span<Piece> pieces, std::span<Span> words, Scratch& scratch) const {
  if (const MergeTable* merges = model_->merges()) scratch.merger.Merge(*merges, pieces, words);
}

absl::Status SpelledModel::Spell(std::string_view word, Scratch& scratch) const {
  if (word.size() > kMaxWordBytes) {
    return InvalidArgument(
        "the tokenizer finds no place to split %d bytes of the text; the limit is %d", word.size(),
        kMaxWordBytes);
  }
  scratch.spelled.Reset(word, true);
  for (const Respelling& respelling : respellings_) {
    Rewriter rewriter = scratch.spelled.Begin();
    respelling.Apply({0, static_cast<uint32_t>(rewriter.input().size())}, rewriter);
    scratch.spelled.Commit(rewriter);
  }
  return absl::OkStatus();
}

// Appends the tokens of a range of the spelled word. The text of a forbidden one is split again, as
// two halves.
absl::Status SpelledModel::SplitSpelled(const Lexicon* forbidden, Span range, Scratch& scratch,
                                        Buffer<Piece>& pieces) const {
  const std::string_view text = scratch.spelled.text();
  Buffer<Piece> usual;
  TF_RETURN_IF_ERROR(model_->Split(range.In(text), scratch.model, usual));
  Span merged{0, static_cast<uint32_t>(usual.size())};
  Finish(usual, {&merged, 1}, scratch);
  for (const Piece& piece : std::span(usual).first(merged.end)) {
    Checkpoint();
    const Span span =
        WholeCharacters(text, {range.start + piece.span.start, range.start + piece.span.end});
    if (forbidden == nullptr || !forbidden->IsSpecial(piece.id) ||
        piece.id == model_->unknown_id()) {
      pieces.push_back({piece.id, span});
      continue;
    }
    const uint32_t second = span.start + utf8::SizeOf(text[span.start]);
    if (second == span.end) {
      TF_RETURN_IF_ERROR(AppendUnknown(model_->unknown_id(), span, pieces));
      continue;
    }
    const auto middle = std::max<uint32_t>(second, utf8::Floor(text, span.start + span.size() / 2));
    TF_RETURN_IF_ERROR(SplitSpelled(forbidden, {span.start, middle}, scratch, pieces));
    TF_RETURN_IF_ERROR(SplitSpelled(forbidden, {middle, span.end}, scratch, pieces));
  }
  return absl::OkStatus();
}

std::optional<std::string> SpelledModel::Unspell(std::string_view token) const {
  std::optional<std::string> word(token);
  for (size_t i = respellings_.size(); word && i-- > 0;) word = respellings_[i].Undo(*word);
  return word;
}

}  // namespace tokenfeed
