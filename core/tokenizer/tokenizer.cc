#include "core/tokenizer/tokenizer.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "core/tokenizer/decoders/decoder.h"
#include "core/tokenizer/lexicon.h"
#include "core/tokenizer/pipeline.h"
#include "core/tokenizer/token_roles.h"

namespace tokenfeed {
namespace {

TokenizerInfo Describe(const TokenizerSpec& spec, const Pipeline& pipeline) {
  const Lexicon& lexicon = pipeline.lexicon;
  const auto id_of = [&](const std::optional<std::string>& role) {
    return role ? lexicon.Find(*role) : std::nullopt;
  };
  TokenizerInfo info{
      .vocab_size = lexicon.size(),
      .id_limit = lexicon.id_limit(),
      .fingerprint = spec.fingerprint,
      .pad_id = id_of(spec.roles.pad),
      .bos_id = id_of(spec.roles.bos),
      .eos_id = id_of(spec.roles.eos),
      .unk_id = id_of(spec.roles.unk),
      .model_max_length = spec.model_max_length,
      .warnings = spec.warnings,
      .mask_id = id_of(spec.roles.mask),
      .pads_left = spec.pads_left,
      .truncates_left = spec.truncates_left,
  };
  if (!info.unk_id) info.unk_id = pipeline.model.model().unknown_id();
  for (const AddedToken& token : lexicon.added()) {
    if (token.special) info.special_tokens.emplace(token.content, *token.id);
  }
  return info;
}

}  // namespace

Tokenizer::Tokenizer() = default;
Tokenizer::~Tokenizer() = default;

absl::StatusOr<std::shared_ptr<const Tokenizer>> Tokenizer::Create(TokenizerSpec spec) {
  std::shared_ptr<Tokenizer> tokenizer(new Tokenizer());
  spec.roles = SettleRoles(spec);
  // A Unigram vocabulary is a list, so a token that is listed twice counts twice towards its size.
  const auto* unigram = std::get_if<model_spec::Unigram>(&spec.model);
  const uint32_t model_size = unigram != nullptr ? unigram->scores.size() : spec.vocabulary.size();
  TF_ASSIGN_OR_RETURN(Lexicon lexicon,
                      Lexicon::Create(std::move(spec.vocabulary), model_size, spec.added_tokens));
  tokenizer->lexicon_ = std::make_unique<const Lexicon>(std::move(lexicon));
  TF_ASSIGN_OR_RETURN(tokenizer->pipeline_, Pipeline::Compile(spec, *tokenizer->lexicon_));
  tokenizer->info_ = Describe(spec, *tokenizer->pipeline_);

  for (const bool pair : {false, true}) {
    for (const bool add_special_tokens : {false, true}) {
      absl::StatusOr<TokenFrame> frame =
          TokenFrame::Compile(spec.post_processors, pair, add_special_tokens);
      TF_RETURN_IF_ERROR(WithContext("post_processor", frame.status()));
      for (const FrameItem& item : frame->items()) {
        if (item.id >= kIdLimit)
          return InvalidArgument("post_processor: id %d is too high", item.id);
        tokenizer->info_.id_limit = std::max(tokenizer->info_.id_limit, item.id + 1);
      }
      tokenizer->frames_.push_back(*std::move(frame));
    }
  }

  auto decoder = Decoder::Compile(spec.decoders, *tokenizer->lexicon_);
  TF_RETURN_IF_ERROR(WithContext("decoder", decoder.status()));
  tokenizer->decoder_ = *std::move(decoder);
  return tokenizer;
}

std::optional<std::string_view> Tokenizer::TokenOf(TokenId id) const {
  return lexicon_->TextOf(id);
}

std::optional<TokenId> Tokenizer::IdOf(std::string_view token) const {
  return lexicon_->Find(token);
}

}  // namespace tokenfeed
