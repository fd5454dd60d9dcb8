#include "core/tokenizer/text_encoder.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/utf8.h"
#include "core/tokenizer/models/tie_breaker.h"

namespace tokenfeed {
namespace {

void MapBack(LayeredText& text, uint32_t start, std::span<Span> spans) {
  text.MapBack(spans);
  if (start == 0) return;
  PacedForEach(spans, [start](Span& span) { span = {span.start + start, span.end + start}; });
}

}  // namespace

TextEncoder::TextEncoder(const Pipeline& pipeline)
    : pipeline_(pipeline), word_encoder_(pipeline.model) {}

absl::StatusOr<uint32_t> TextEncoder::Encode(const Passage& passage, bool split_special_tokens,
                                             const TokenSink& sink, TokenTextOverrides* overrides) {
  TF_RETURN_IF_ERROR(CheckTextSize(passage.text));
  longest_passage_ = std::max(longest_passage_, passage.text.size());
  state_ = {passage, split_special_tokens, sink, overrides, sink.ids->size()};
  pipeline_.raw_tokens.Find(
      passage.text, split_special_tokens, [&](Span span) { return IsUntrusted(span); },
      scratch_.masks, scratch_.raw_matches);
  absl::Status status =
      EncodeAround(passage.text, scratch_.raw_matches, [&](Span part) { return EncodeRaw(part); });
  if (status.ok()) status = Flush();
  scratch_.queue.clear();
  if (!status.ok()) return status;
  return state_.word_count;
}

size_t TextEncoder::longest_text() const {
  return std::max({longest_passage_, scratch_.normalized.longest(), scratch_.respelled.longest()});
}

void TextEncoder::WarmUp() {
  const Vocabulary& vocabulary = pipeline_.lexicon.model();
  StringList words;
  // Low ids tend to be the common ones, and the first to come get the best places.
  for (TokenId id = 0; id < vocabulary.id_limit(); ++id) {
    const std::string word =
        pipeline_.model.Unspell(vocabulary.TextOf(id).value_or("")).value_or("");
    if (!word.empty() && utf8::ValidPrefix(word) == word.size()) words.push_back(word);
  }
  Buffer<TokenId> ids;
  state_ = {.passage = {words.joined(), true}, .sink = {&ids}};
  scratch_.normalized.Reset(words.joined(), false);
  // A word that fails now fails again when it is really asked for.
  for (uint32_t i = 0, at = 0; i < words.size(); at += words[i++].size()) {
    EncodeNormalized({at, at + static_cast<uint32_t>(words[i].size())}).IgnoreError();
  }
  Flush().IgnoreError();
  scratch_ = {};
}

// Emits each match as a word of one token, and calls `between` on the text around them.
template <typename Between>
absl::Status TextEncoder::EncodeAround(std::string_view text, std::span<const Piece> matches,
                                       Between between) {
  uint32_t done = 0;
  for (const auto [id, span] : matches) {
    Checkpoint();
    if (done < span.start) TF_RETURN_IF_ERROR(between(Span{done, span.start}));
    if (state_.overrides != nullptr) {
      TF_RETURN_IF_ERROR(Flush());
      state_.overrides->Add(state_.sink.ids->size() - state_.first_token, span.In(text));
    }
    scratch_.queue.AddToken(id, {span.start + state_.shift, span.end + state_.shift},
                            state_.word_count++);
    done = span.end;
  }
  if (done == text.size()) return absl::OkStatus();
  return between(Span{done, static_cast<uint32_t>(text.size())});
}

// Runs `encode` on `text`, which was made from what lies at `start` in the current stage's text. As
// long as nothing is rewritten, words from many parts can wait in one queue.
template <typename Stage>
absl::Status TextEncoder::Within(LayeredText& text, uint32_t start, Stage encode) {
  const uint32_t place = state_.shift + start;
  const absl::Cleanup restore = [this, base = state_.base, shift = state_.shift] {
    state_.base = base;
    state_.shift = shift;
  };
  if (!text.changed()) {
    state_.shift = place;
    return encode();
  }
  TF_RETURN_IF_ERROR(Flush());
  const size_t first = state_.sink.ids->size();
  state_.base = text.text();
  state_.shift = 0;
  TF_RETURN_IF_ERROR(encode());
  TF_RETURN_IF_ERROR(Flush());
  if (state_.sink.detailed()) {
    MapBack(text, place, std::span(*state_.sink.spans).last(state_.sink.ids->size() - first));
  }
  return absl::OkStatus();
}

absl::Status TextEncoder::EncodeRaw(Span part) {
  LayeredText& normalized = scratch_.normalized;
  normalized.Reset(part.In(state_.passage.text), tracks_sources());
  scratch_.normalized_start = part.start;
  TF_RETURN_IF_ERROR(
      Normalize(pipeline_.normalizers, state_.passage.continues && part.start == 0, normalized));

  const auto is_untrusted = [&](Span span) {
    return !state_.passage.untrusted.empty() && IsUntrusted(OriginOfNormalized(span));
  };
  pipeline_.normalized_tokens.Find(normalized.text(), state_.split_special_tokens, is_untrusted,
                                   scratch_.masks, scratch_.normalized_matches);
  return Within(normalized, part.start, [&] {
    return EncodeAround(normalized.text(), scratch_.normalized_matches,
                        [&](Span inner) { return EncodeNormalized(inner); });
  });
}

absl::Status TextEncoder::EncodeNormalized(Span part) {
  scratch_.respelled_start = part.start;
  TF_RETURN_IF_ERROR(PreTokenize(part.In(scratch_.normalized.text())));
  TF_RETURN_IF_ERROR(Within(scratch_.respelled, part.start, [&] { return EncodeWords(); }));
  state_.word_count += static_cast<int32_t>(scratch_.words.size());
  return absl::OkStatus();
}

absl::Status TextEncoder::PreTokenize(std::string_view text) {
  scratch_.respelled.Reset(text, tracks_sources());
  scratch_.words.clear();
  scratch_.words.push_back({0, static_cast<uint32_t>(text.size())});
  for (const PreTokenizerStep& step : pipeline_.steps) {
    if (const auto* respelling = std::get_if<Respelling>(&step)) {
      Respell(*respelling);
      TF_RETURN_IF_ERROR(CheckTextSize(scratch_.respelled.text()));
    } else {
      TF_RETURN_IF_ERROR(Split(*std::get<std::unique_ptr<const Splitter>>(step)));
    }
  }
  return absl::OkStatus();
}

absl::Status TextEncoder::Split(const Splitter& splitter) {
  const std::string_view text = scratch_.respelled.text();
  scratch_.next_words.clear();
  for (size_t i = 0; i < scratch_.words.size(); ++i) {
    Checkpoint();
    const Span word = scratch_.words[i];
    TF_RETURN_IF_ERROR(
        splitter.Split(word.In(text), word.start, scratch_.split, scratch_.next_words));
  }
  std::swap(scratch_.words, scratch_.next_words);
  return absl::OkStatus();
}

void TextEncoder::Respell(const Respelling& respelling) {
  const bool only_first = respelling.kind == Respelling::Kind::kFirstPrefix;
  bool applies = !only_first || !state_.passage.continues;
  WordList& words = scratch_.words;
  Rewriter rewriter = scratch_.respelled.Begin();
  for (size_t i = 0; i < words.size(); ++i) {
    CheckpointAt(i);
    const Span word = words[i];
    if (only_first && applies) applies = OriginOfWord(word).start == 0;
    words.starts[i] = rewriter.OutputPosition(word.start);
    if (applies) respelling.Apply(word, rewriter);
    words.ends[i] = rewriter.OutputPosition(word.end);
  }
  scratch_.respelled.Commit(rewriter);
}

absl::Status TextEncoder::EncodeWords() {
  if (state_.passage.untrusted.empty() && state_.overrides == nullptr) return QueueWords();
  TF_RETURN_IF_ERROR(Flush());
  const size_t first = state_.sink.ids->size();
  TF_RETURN_IF_ERROR(QueueWords());
  TF_RETURN_IF_ERROR(Flush());
  return NeedsUncached(std::span(*state_.sink.ids).subspan(first)) ? RedoUncached(first)
                                                                   : absl::OkStatus();
}

absl::Status TextEncoder::QueueWords() {
  scratch_.cuts.clear();
  if (pipeline_.fragmenter != nullptr)
    pipeline_.fragmenter->FindCuts(scratch_.respelled.text(), scratch_.cuts);
  if (const TieBreaker* tie_breaker = pipeline_.model.tie_breaker()) {
    return EncodeWithTies(*tie_breaker);
  }
  scratch_.queue.AddWords(scratch_.words, scratch_.cuts, state_.shift,
                          state_.sink.detailed() ? std::optional(state_.word_count) : std::nullopt);
  return absl::OkStatus();
}

// There is one word, whose fragments must be settled together.
absl::Status TextEncoder::EncodeWithTies(const TieBreaker& tie_breaker) {
  TF_RETURN_IF_ERROR(Flush());
  const std::string_view text = scratch_.respelled.text();
  const TokenSink proposed{&scratch_.proposed_ids, &scratch_.proposed_spans,
                           &scratch_.proposed_words};
  proposed.DropLast(proposed.ids->size());
  scratch_.queue.AddWords(scratch_.words, scratch_.cuts, 0, 0);
  const absl::Status status = word_encoder_.Encode(text, scratch_.queue, proposed);
  scratch_.queue.clear();
  TF_RETURN_IF_ERROR(status);
  scratch_.pieces.clear();
  TF_RETURN_IF_ERROR(tie_breaker.Settle(text, *proposed.ids, *proposed.spans, scratch_.model.model,
                                        scratch_.pieces));
  state_.sink.Append(scratch_.pieces, state_.shift, state_.word_count);
  return absl::OkStatus();
}

absl::Status TextEncoder::Flush() {
  absl::Status status = word_encoder_.Encode(state_.base, scratch_.queue, state_.sink);
  scratch_.queue.clear();
  return status;
}

// The cache knows neither whether a word is trusted nor an unknown token's text.
bool TextEncoder::NeedsUncached(std::span<const TokenId> ids) const {
  const bool guarded = !state_.passage.untrusted.empty();
  const Model& model = pipeline_.model.model();
  const bool wants_texts = state_.overrides != nullptr && model.unknown_shows_source();
  if (!guarded && !wants_texts) return false;
  return std::ranges::any_of(ids, [&, unknown = model.unknown_id()](const TokenId& id) {
    CheckpointNear(&id - ids.data());
    return id == unknown ? wants_texts : guarded && pipeline_.lexicon.IsSpecial(id);
  });
}

absl::Status TextEncoder::RedoUncached(size_t first_token) {
  state_.sink.DropLast(state_.sink.ids->size() - first_token);
  const WordList& words = scratch_.words;
  SpelledModel::SplitOptions options;
  if (pipeline_.model.model().unknown_shows_source()) options.overrides = state_.overrides;
  for (size_t i = 0; i < words.size(); ++i) {
    Checkpoint();
    const bool untrusted = !state_.passage.untrusted.empty() && IsUntrusted(OriginOfWord(words[i]));
    options.forbidden = untrusted ? &pipeline_.lexicon : nullptr;
    options.first_index = state_.sink.ids->size() - state_.first_token;
    TF_RETURN_IF_ERROR(pipeline_.model.Split(words[i].In(scratch_.respelled.text()), options,
                                             scratch_.model, scratch_.pieces));
    state_.sink.Append(scratch_.pieces, state_.shift + words[i].start,
                       state_.word_count + static_cast<int32_t>(i));
  }
  return absl::OkStatus();
}

Span TextEncoder::OriginOfNormalized(Span span) {
  MapBack(scratch_.normalized, scratch_.normalized_start, {&span, 1});
  return span;
}

Span TextEncoder::OriginOfWord(Span word) {
  MapBack(scratch_.respelled, scratch_.respelled_start, {&word, 1});
  return OriginOfNormalized(word);
}

bool TextEncoder::IsUntrusted(Span origin) const {
  const std::span<const Span> ranges = state_.passage.untrusted;
  const auto next = std::ranges::upper_bound(ranges, origin.start, {}, &Span::end);
  return next != ranges.end() && next->start < origin.end;
}

bool TextEncoder::tracks_sources() const {
  return state_.sink.detailed() || pipeline_.needs_sources || !state_.passage.untrusted.empty();
}

}  // namespace tokenfeed
