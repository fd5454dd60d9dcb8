#include "core/tokenizer/pipeline.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"

#include "core/base/status.h"
#include "core/text/byte_finder.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

bool IsSpace(const PatternSpec& pattern) { return !pattern.is_regex && pattern.text == " "; }

// If the last normalizer replaces each space with one character, such as "▁", and no later stage
// before the model depends on that, returns the character. The replacement can then be a
// respelling, done only for words that miss the cache. Converted SentencePiece models often have
// this form.
std::optional<std::string> DeferrableSpaceMarker(const TokenizerSpec& spec,
                                                 const Lexicon& lexicon) {
  if (spec.normalizers.empty()) return std::nullopt;
  const auto* replace = std::get_if<normalizer_spec::Replace>(&spec.normalizers.back());
  // A split at spaces does nothing, as the normalizer has replaced them all.
  const auto is_idle = [](const PreTokenizerSpec& step) {
    const auto* split = std::get_if<pre_tokenizer_spec::Split>(&step);
    return split != nullptr && IsSpace(split->pattern) && !split->invert;
  };
  if (replace == nullptr || !IsSpace(replace->pattern) || replace->content == " " ||
      utf8::CountChars(replace->content) != 1 ||
      !std::ranges::all_of(spec.pre_tokenizers, is_idle) ||
      std::ranges::any_of(lexicon.added(), &AddedToken::normalized)) {
    return std::nullopt;
  }
  return replace->content;
}

absl::StatusOr<AddedTokenMatcher> MatcherFor(const Lexicon& lexicon,
                                             const Normalizers* normalizers) {
  std::vector<AddedToken> tokens;
  LayeredText text;
  for (const AddedToken& token : lexicon.added()) {
    if (!token.matched || token.normalized != (normalizers != nullptr)) continue;
    text.Reset(token.content, false);
    if (token.normalized) TF_RETURN_IF_ERROR(Normalize(*normalizers, false, text));
    tokens.emplace_back(token).content = text.text();
  }
  return AddedTokenMatcher::Create(std::move(tokens));
}

bool Is(const PreTokenizerStep& step, Respelling::Kind kind) {
  const auto* respelling = std::get_if<Respelling>(&step);
  return respelling != nullptr && respelling->kind == kind;
}

AtSeam WordsAtSeam(std::span<const PreTokenizerStep> steps) {
  for (const PreTokenizerStep& step : steps) {
    // What follows a seam starts with a space, and so takes no prefix.
    if (Is(step, Respelling::Kind::kPrefix) || Is(step, Respelling::Kind::kFirstPrefix)) continue;
    const auto* splitter = std::get_if<std::unique_ptr<const Splitter>>(&step);
    const AtSeam at_seam = splitter != nullptr ? (*splitter)->at_seam() : AtSeam::kUnknown;
    if (at_seam != AtSeam::kJoins) return at_seam;
  }
  return AtSeam::kJoins;
}

// Takes the respellings off the end of `steps` that depend on the word alone, at most `limit`.
std::vector<Respelling> TakeDeferrable(std::vector<PreTokenizerStep>& steps, size_t limit) {
  std::vector<Respelling> taken;
  while (taken.size() < limit && !steps.empty() &&
         std::holds_alternative<Respelling>(steps.back()) &&
         !Is(steps.back(), Respelling::Kind::kFirstPrefix)) {
    taken.insert(taken.begin(), std::get<Respelling>(std::move(steps.back())));
    steps.pop_back();
  }
  return taken;
}

// If `steps` do not split at the spaces between letters, the model's words are whole phrases.
// Returns the model's fragmenter for those, or else null.
std::unique_ptr<const Fragmenter> FragmenterFor(const Model& model,
                                                std::span<const PreTokenizerStep> steps) {
  std::string_view space = " ";
  if (!steps.empty() && Is(steps.back(), Respelling::Kind::kMarkSpaces)) {
    space = std::get<Respelling>(steps.back()).marker;
    steps = steps.first(steps.size() - 1);
  }
  return WordsAtSeam(steps) == AtSeam::kJoins ? model.MakeFragmenter(space) : nullptr;
}

}  // namespace

absl::StatusOr<std::unique_ptr<const Pipeline>> Pipeline::Compile(const TokenizerSpec& spec,
                                                                  const Lexicon& lexicon) {
  const std::optional<std::string> marker = DeferrableSpaceMarker(spec, lexicon);
  auto normalizers = CompileNormalizers(
      std::span(spec.normalizers).first(spec.normalizers.size() - (marker ? 1 : 0)));
  TF_RETURN_IF_ERROR(WithContext("normalizer", normalizers.status()));
  auto steps = CompilePreTokenizers(
      std::span(spec.pre_tokenizers).first(marker ? 0 : spec.pre_tokenizers.size()));
  TF_RETURN_IF_ERROR(WithContext("pre_tokenizer", steps.status()));
  if (marker) steps->emplace_back(Respelling{Respelling::Kind::kMarkSpaces, *marker});
  auto model =
      std::visit([&](const auto& kind) { return MakeModel(kind, lexicon.model()); }, spec.model);
  TF_RETURN_IF_ERROR(WithContext("model", model.status()));
  TF_ASSIGN_OR_RETURN(AddedTokenMatcher raw_tokens, MatcherFor(lexicon, nullptr));
  TF_ASSIGN_OR_RETURN(AddedTokenMatcher normalized_tokens, MatcherFor(lexicon, &*normalizers));

  // With a fragmenter, at most the last respelling is put behind the cache. A prefix that was put
  // there would be added to every fragment, rather than once to the word.
  std::shared_ptr<const Fragmenter> fragmenter = FragmenterFor(**model, *steps);
  std::vector<Respelling> deferred = TakeDeferrable(*steps, fragmenter ? 1 : SIZE_MAX);
  SpelledModel spelled(std::move(deferred), *std::move(model), steps->empty());
  if (fragmenter == nullptr) fragmenter = spelled.fragmenter();

  AtSeam at_seam = WordsAtSeam(*steps);
  const bool model_sees_across =
      at_seam == AtSeam::kJoins && (!fragmenter || !fragmenter->CutsAtSeams());
  if (model_sees_across || !raw_tokens.KeepsSeams() || !normalized_tokens.KeepsSeams() ||
      !std::ranges::all_of(*normalizers, &Normalizer::KeepsSeams)) {
    at_seam = AtSeam::kUnknown;
  }
  const bool needs_sources = std::ranges::any_of(
      *steps, [](const auto& step) { return Is(step, Respelling::Kind::kFirstPrefix); });
  const bool shifts_offsets = std::ranges::any_of(*normalizers, &Normalizer::ShiftsSources);
  return std::make_unique<const Pipeline>(
      Pipeline{lexicon, std::move(raw_tokens), *std::move(normalizers),
               std::move(normalized_tokens), *std::move(steps), std::move(fragmenter),
               std::move(spelled), OffsetTrimmer(spec.post_processors, lexicon.model()), at_seam,
               needs_sources, shifts_offsets});
}

absl::Status CheckTextSize(std::string_view text) {
  if (text.size() <= kMaxTextBytes) return absl::OkStatus();
  return InvalidArgument("a text comes to %d bytes, but the limit is %d", text.size(),
                         kMaxTextBytes);
}

absl::Status Normalize(const Normalizers& normalizers, bool continues, LayeredText& text) {
  for (const auto& normalizer : normalizers) {
    if (text.text().empty()) break;
    Rewriter rewriter = text.Begin();
    TF_RETURN_IF_ERROR(normalizer->Apply(rewriter, continues));
    text.Commit(rewriter);
    TF_RETURN_IF_ERROR(CheckTextSize(text.text()));
  }
  return absl::OkStatus();
}

size_t NextSeam(std::string_view text, size_t from) {
  const auto two_letters = [&](size_t at) {
    return absl::ascii_islower(text[at]) && absl::ascii_islower(text[at + 1]);
  };
  static constexpr ByteSet kSpace(" ");
  ByteFinder spaces(text, kSpace);
  for (size_t at = spaces.Next(std::max<size_t>(from, 2)); at + 2 < text.size();
       at = spaces.Next(at + 1)) {
    if (two_letters(at - 2) && two_letters(at + 1)) return at;
  }
  return text.size();
}

}  // namespace tokenfeed
