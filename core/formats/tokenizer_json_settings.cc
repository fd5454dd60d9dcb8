#include "core/formats/tokenizer_json_settings.h"

#include <algorithm>
#include <variant>

#include "core/formats/added_tokens.h"
#include "core/formats/correction.h"
#include "core/formats/enclosure.h"
#include "core/formats/sentencepiece_family.h"
#include "core/formats/vocab_txt.h"

namespace tokenfeed {
namespace {

template <typename Stage, typename Stages>
bool Has(const Stages& stages) {
  return std::ranges::any_of(
      stages, [](const auto& stage) { return std::holds_alternative<Stage>(stage); });
}

template <typename Stage, typename Stages>
Stage* Only(Stages& stages) {
  return stages.size() == 1 ? std::get_if<Stage>(stages.data()) : nullptr;
}

// Many models name a class whose pipeline is not theirs, as DeepSeek names Llama's.
bool Fits(const Family& family, const TokenizerSpec& spec) {
  const bool is_bpe = std::holds_alternative<model_spec::Bpe>(spec.model);
  const bool is_byte_level = Has<pre_tokenizer_spec::ByteLevel>(spec.pre_tokenizers);
  switch (family.format()) {
    case Format::kVocabTxt:
      return std::holds_alternative<model_spec::WordPiece>(spec.model);
    case Format::kVocabJson:
      return is_bpe && is_byte_level != (family.scheme == Scheme::kWordEnds);
    default:
      return !is_byte_level && (is_bpe || std::holds_alternative<model_spec::Unigram>(spec.model));
  }
}

void SetCase(const Settings& settings, const Family& family, TokenizerSpec& spec) {
  auto* bert = Only<normalizer_spec::Bert>(spec.normalizers);
  if (bert == nullptr) return;
  if (!settings.do_lower_case && !bert->lowercase) WarnOfLowerCasing(spec);
  const bool clean_text = bert->clean_text;
  *bert = BertNormalizerFor(settings, settings.do_lower_case.value_or(family.do_lower_case));
  bert->clean_text = clean_text;
}

void SetPrefixSpace(const Settings& settings, const Family& family, TokenizerSpec& spec) {
  auto* bytes = Only<pre_tokenizer_spec::ByteLevel>(spec.pre_tokenizers);
  // transformers 4.57 and 5.27 differ in whether Blenderbot has a prefix space by default, so
  // without a setting the file is left as it is.
  if (bytes == nullptr || (family.add_prefix_space && !settings.add_prefix_space)) return;
  const bool wanted = settings.add_prefix_space.value_or(false);
  if (bytes->add_prefix_space == wanted) return;
  bytes->add_prefix_space = wanted;
  for (PostProcessorSpec& step : spec.post_processors) {
    if (auto* roberta = std::get_if<post_processor_spec::Roberta>(&step)) {
      roberta->add_prefix_space = wanted;
    }
  }
}

// Version 4.57 rebuilds Llama's spaces only if add_prefix_space is set, and then agrees with 5.27
// unless the space is wanted in the legacy way.
void SetLlamaSpaces(const Settings& settings, TokenizerSpec& spec) {
  if (!settings.add_prefix_space || (*settings.add_prefix_space && settings.legacy != false))
    return;
  const auto* spaces = Only<pre_tokenizer_spec::Metaspace>(spec.pre_tokenizers);
  PrependScheme scheme = spaces != nullptr ? spaces->prepend_scheme : PrependScheme::kNever;
  if (Has<normalizer_spec::Prepend>(spec.normalizers)) scheme = PrependScheme::kAlways;
  if (scheme == (*settings.add_prefix_space ? PrependScheme::kFirst : PrependScheme::kNever))
    return;
  SetLlamaStages(*settings.add_prefix_space, /*legacy=*/false, spec);
}

}  // namespace

absl::Status ApplySettingsToJson(TokenizerFiles& files, const std::optional<std::string>& pad_token,
                                 Settings& settings, TokenizerSpec& spec) {
  const Family*& family = settings.family;
  if (family != nullptr && (IgnoresClass(settings.model_type) || !Fits(*family, spec))) {
    family = nullptr;
  }
  return Correct(files, spec, [&] {
    // With a class, the versions differ in whether the file's pad token becomes a special one.
    const bool pads = pad_token && !settings.named_tokens.contains("pad_token") &&
                      settings.NamedToken("pad_token", family).content.empty() &&
                      (family == nullptr || FindToken(*pad_token, spec));
    const auto name_pad_token = [&] {
      if (pads) settings.named_tokens["pad_token"] = {.content = *pad_token, .special = true};
    };
    if (family == nullptr) name_pad_token();
    AddConfiguredTokens(settings, family, {}, spec);
    if (family == nullptr) return absl::OkStatus();
    name_pad_token();
    if (family->scheme == Scheme::kWordPiece) SetCase(settings, *family, spec);
    if (family->scheme == Scheme::kByteLevel) SetPrefixSpace(settings, *family, spec);
    if (family->scheme == Scheme::kLlama) SetLlamaSpaces(settings, spec);
    return family->src_lang.empty() ? absl::OkStatus() : EncloseAsFamily(settings, *family, spec);
  });
}

}  // namespace tokenfeed
