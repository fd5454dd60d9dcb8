#include "core/formats/sentencepiece_family.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"

#include "core/base/status.h"
#include "core/formats/added_tokens.h"
#include "core/formats/enclosure.h"
#include "core/formats/merges.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

using Proto = SentencePieceProto;
using Type = Proto::PieceType;

// What a piece loses if it is to be chosen only when nothing else will do.
constexpr double kPenalty = 100;

struct Pieces {
  std::vector<double> scores;     // By id.
  std::vector<AddedToken> whole;  // Those that are matched before the model sees a text.
};

// ALBERT and XLNet were trained with a comma split from the number before it.
bool EndsInDigitAndComma(std::string_view text) {
  return text.size() >= 2 && text.back() == ',' && absl::ascii_isdigit(text[text.size() - 2]);
}

absl::StatusOr<Pieces> NumberPieces(const Proto& proto, const Settings& settings,
                                    Vocabulary& vocabulary) {
  const Family& family = *settings.family;
  Pieces pieces;
  absl::Status status;
  const auto add = [&](std::string_view text, double score) {
    status.Update(vocabulary.Add(text, pieces.scores.size()));
    pieces.scores.push_back(score);
  };
  const auto add_special = [&](const std::string& text, double score) {
    add(text, score);
    pieces.whole.push_back({.content = text, .special = true});
  };
  for (const std::string& text : ItemsOf(family.first_pieces)) {
    add(text, text == "<unk>NOTUSED" ? -kPenalty : 0);
  }
  for (size_t i = 0; i < family.fillers; ++i) {
    add_special(absl::StrFormat("<unk_%d>", i + 2), -kPenalty);
  }
  const bool is_bpe = proto.trainer.model_type == Proto::ModelType::kBpe;
  for (size_t id = family.dropped_pieces; id < proto.pieces.size(); ++id) {
    const auto& [text, score, type] = proto.pieces[id];
    const bool shunned = family.scheme == Scheme::kAlbert && EndsInDigitAndComma(text);
    add(text, shunned ? score - kPenalty : score);
    if (type == Type::kControl || (type == Type::kUserDefined && is_bpe)) {
      pieces.whole.push_back({.content = std::string(text), .special = type == Type::kControl});
    }
  }
  for (const std::string_view list : {family.languages, family.last_pieces}) {
    for (const std::string& text : ItemsOf(list)) add_special(text, 0);
  }
  std::vector<std::string> sentinels = SentinelsOf(settings, family);
  std::ranges::reverse(sentinels);
  for (const std::string& text : sentinels) add(text, 0);
  if (!status.ok()) return status;
  return pieces;
}

// Ranks merges as transformers does: by score, and then longer parts first. SentencePiece itself
// takes the leftmost of merges with equal scores.
absl::StatusOr<std::vector<model_spec::Merge>> RankMerges(const Vocabulary& vocabulary,
                                                          const std::vector<double>& scores) {
  TF_ASSIGN_OR_RETURN(std::vector<model_spec::Merge> merges,
                      ImpliedMerges(vocabulary, [](TokenId) { return 0; }));
  std::vector<size_t> lengths(scores.size());
  for (TokenId id = 0; id < lengths.size(); ++id) {
    lengths[id] = utf8::CountChars(vocabulary.TextOf(id).value_or(""));
  }
  std::ranges::stable_sort(merges, std::greater(), [&](const model_spec::Merge& merge) {
    return std::tuple(scores[merge.result], lengths[merge.left], lengths[merge.right]);
  });
  for (size_t i = 0; i < merges.size(); ++i) merges[i].rank = i;
  return merges;
}

absl::Status AddModel(const Proto& proto, Scheme scheme, std::vector<double> scores,
                      TokenizerSpec& spec) {
  const auto unknown = std::ranges::find(proto.pieces, Type::kUnknown, &Proto::Piece::type);
  std::optional<std::string> unk;
  if (unknown != proto.pieces.end()) unk = unknown->text;
  if (unk && !spec.vocabulary.Find(*unk)) {
    return InvalidArgument("the class has no place for the unknown piece %s", Quoted(*unk));
  }
  const bool byte_fallback = scheme == Scheme::kLlama || scheme == Scheme::kGemma;
  if (proto.trainer.model_type == Proto::ModelType::kUnigram) {
    spec.model = model_spec::Unigram{.scores = std::move(scores),
                                     .unk_id = spec.vocabulary.Find(unk.value_or("")),
                                     .byte_fallback = byte_fallback};
    return absl::OkStatus();
  }
  model_spec::Bpe bpe{.unk_token = unk, .fuse_unk = true, .byte_fallback = byte_fallback};
  TF_ASSIGN_OR_RETURN(bpe.merges, RankMerges(spec.vocabulary, scores));
  spec.model = std::move(bpe);
  return absl::OkStatus();
}

std::vector<NormalizerSpec> MakeNormalizers(const Proto& proto, const Settings& settings) {
  namespace step = normalizer_spec;
  const Scheme scheme = settings.family->scheme;
  const bool lowercase = settings.do_lower_case.value_or(settings.family->do_lower_case);
  std::vector<NormalizerSpec> steps;
  if (scheme == Scheme::kAlbert) {
    steps = {step::Replace{{"``"}, "\""}, step::Replace{{"''"}, "\""}};
    if (settings.keep_accents != true) {
      steps.insert(steps.end(), {step::UnicodeForm::kNfkd, step::StripAccents{}});
    }
  }
  if (lowercase && (scheme == Scheme::kAlbert || scheme == Scheme::kDeberta)) {
    steps.emplace_back(step::Lowercase{});
  }
  if (scheme == Scheme::kDeberta) steps.emplace_back(step::Strip{});
  if (const std::string_view charsmap = proto.normalizer.precompiled_charsmap; !charsmap.empty()) {
    steps.emplace_back(step::Precompiled{std::string(charsmap)});
  }
  if (scheme == Scheme::kCollapsed) steps.emplace_back(step::Strip{.left = false});
  if (scheme == Scheme::kCollapsed || scheme == Scheme::kDeberta) {
    steps.emplace_back(step::Replace{{" {2,}", /*is_regex=*/true}, " "});
  }
  return steps;
}

void AddStages(const Proto& proto, const Settings& settings, TokenizerSpec& spec) {
  const Scheme scheme = settings.family->scheme;
  if (scheme == Scheme::kLlama || scheme == Scheme::kGemma) {
    const bool prefixed = scheme == Scheme::kLlama && settings.add_prefix_space != false;
    SetLlamaStages(prefixed, scheme == Scheme::kGemma || settings.legacy != false, spec);
    return;
  }
  spec.normalizers = MakeNormalizers(proto, settings);
  if (scheme == Scheme::kWords || scheme == Scheme::kAlbert) {
    spec.pre_tokenizers.emplace_back(pre_tokenizer_spec::WhitespaceSplit{});
  }
  if (scheme == Scheme::kDeberta && settings.split_by_punct == true) {
    spec.pre_tokenizers.emplace_back(pre_tokenizer_spec::Punctuation{});
  }
  spec.pre_tokenizers.emplace_back(pre_tokenizer_spec::Metaspace{});
  spec.decoders = std::vector<DecoderSpec>{decoder_spec::Metaspace{}};
}

}  // namespace

absl::Status ConvertAsFamily(const Proto& proto, const Settings& settings, TokenizerSpec& spec) {
  const Family& family = *settings.family;
  if (family.fillers > 0 && settings.offset.value_or(family.fillers + 2) != family.fillers + 2) {
    return InvalidArgument("an offset of %d is not supported: use the model's tokenizer.json",
                           *settings.offset);
  }
  TF_ASSIGN_OR_RETURN(Pieces pieces, NumberPieces(proto, settings, spec.vocabulary));
  TF_RETURN_IF_ERROR(AddModel(proto, family.scheme, std::move(pieces.scores), spec));
  AddStages(proto, settings, spec);
  AddConfiguredTokens(settings, &family, pieces.whole, spec);
  return EncloseAsFamily(settings, family, spec);
}

void SetLlamaStages(bool add_prefix_space, bool legacy, TokenizerSpec& spec) {
  const std::string marker(kSentencePieceSpace);
  spec.normalizers.clear();
  spec.pre_tokenizers.clear();
  if (legacy) {
    if (add_prefix_space) spec.normalizers.emplace_back(normalizer_spec::Prepend{marker});
    spec.normalizers.emplace_back(normalizer_spec::Replace{{" "}, marker});
  } else {
    spec.pre_tokenizers.emplace_back(pre_tokenizer_spec::Metaspace{
        .prepend_scheme = add_prefix_space ? PrependScheme::kFirst : PrependScheme::kNever,
        .split = false});
  }
  spec.decoders = std::vector<DecoderSpec>{decoder_spec::Replace{{marker}, " "},
                                           decoder_spec::ByteFallback{}, decoder_spec::Fuse{}};
  if (add_prefix_space) spec.decoders->emplace_back(decoder_spec::Strip{.start = 1});
}

}  // namespace tokenfeed
