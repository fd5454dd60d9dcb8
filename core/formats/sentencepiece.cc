#include "core/formats/sentencepiece.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/formats/added_tokens.h"
#include "core/formats/enclosure.h"
#include "core/formats/file_names.h"
#include "core/formats/marian.h"
#include "core/formats/merges.h"
#include "core/formats/sentencepiece_family.h"
#include "core/formats/sentencepiece_proto.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

using Proto = SentencePieceProto;
using Type = Proto::PieceType;

std::vector<TokenId> IdsOf(Type type, const Proto& proto) {
  std::vector<TokenId> ids;
  for (TokenId id = 0; id < proto.pieces.size(); ++id) {
    if (proto.pieces[id].type == type) ids.push_back(id);
  }
  return ids;
}

absl::Status CheckOptions(const Proto& proto) {
  const Proto::ModelType type = proto.trainer.model_type;
  if (type != Proto::ModelType::kUnigram && type != Proto::ModelType::kBpe) {
    return InvalidArgument("model_type is not unigram or bpe: word and char are not supported");
  }
  if (!proto.normalizer.escape_whitespaces) {
    return InvalidArgument("escape_whitespaces=false is not supported");
  }
  if (!proto.denormalizer.precompiled_charsmap.empty()) {
    return InvalidArgument("denormalization rules are not supported");
  }
  if (!utf8::IsValid(proto.trainer.unk_surface)) return InvalidArgument("unk_surface is not UTF-8");
  const size_t bytes = IdsOf(Type::kByte, proto).size();
  if (bytes != (proto.trainer.byte_fallback ? 256U : 0U)) {
    return InvalidArgument("%d byte pieces contradict the setting of byte_fallback", bytes);
  }
  const size_t unknowns = IdsOf(Type::kUnknown, proto).size();
  if (unknowns > 1 || unknowns + bytes == 0) {
    return InvalidArgument("the model has %d unknown pieces, not one", unknowns);
  }
  return absl::OkStatus();
}

absl::Status CheckPieces(const Proto& proto) {
  for (TokenId id = 0; id < proto.pieces.size(); ++id) {
    const auto& [text, score, type] = proto.pieces[id];
    if (text.empty() || !utf8::IsValid(text) || !std::isfinite(score) || type < Type::kNormal ||
        type > Type::kByte) {
      return InvalidArgument("piece %d has a damaged text, score or type", id);
    }
  }
  return absl::OkStatus();
}

absl::Status AddPieces(const Proto& proto, TokenizerSpec& spec) {
  for (TokenId id = 0; id < proto.pieces.size(); ++id) {
    const auto& [text, score, type] = proto.pieces[id];
    if (spec.vocabulary.Find(text)) return InvalidArgument("piece %s is repeated", Quoted(text));
    // A control or unused piece of one character is kept out of a BPE vocabulary. Otherwise that
    // character in a text would become the piece.
    const bool hidden = proto.trainer.model_type == Proto::ModelType::kBpe &&
                        (type == Type::kControl || type == Type::kUnused) &&
                        utf8::CountChars(text) == 1;
    if (!hidden) TF_RETURN_IF_ERROR(spec.vocabulary.Add(text, id));
    if (hidden || type == Type::kControl) {
      spec.added_tokens.push_back({.content = std::string(text),
                                   .special = type == Type::kControl,
                                   .id = id,
                                   .matched = false});
    }
    if (type == Type::kUnknown) spec.roles.unk = text;
    if (type != Type::kControl) continue;
    if (text == proto.trainer.bos_piece) spec.roles.bos = text;
    if (text == proto.trainer.eos_piece) spec.roles.eos = text;
    if (text == proto.trainer.pad_piece) spec.roles.pad = text;
  }
  return absl::OkStatus();
}

model_spec::Unigram MakeUnigram(const Proto& proto) {
  constexpr float kUnknownPenalty = 10;
  constexpr double kBonusPerByte = 0.1;
  model_spec::Unigram unigram{.byte_fallback = proto.trainer.byte_fallback};
  model_spec::Unigram::SentencePiece rules;
  float lowest = std::numeric_limits<float>::max();
  for (const auto& [text, score, type] : proto.pieces) {
    if (type == Type::kUnknown) unigram.unk_id = unigram.scores.size();
    if (type == Type::kNormal) lowest = std::min(lowest, score);
    // The bonus makes a user-defined piece beat any other way to cover its text.
    const double bonus = kBonusPerByte * static_cast<double>(text.size() - 1);
    unigram.scores.push_back(type == Type::kUserDefined ? bonus : score);
    rules.matched.push_back(type == Type::kNormal || type == Type::kUserDefined);
  }
  rules.unknown_score = lowest - kUnknownPenalty;
  unigram.sentencepiece = std::move(rules);
  return unigram;
}

// SentencePiece merges texts where we merge tokens, which differs only if a piece can be made from
// a character that has none.
bool NeedsStrayCharacter(std::string_view text, const Vocabulary& vocabulary) {
  const auto is_stray = [&](std::string_view part) {
    return utf8::CountChars(part) == 1 && !vocabulary.Find(part);
  };
  const auto joins_stray = [&](size_t cut) {
    const std::string_view left = text.substr(0, cut);
    const std::string_view right = text.substr(cut);
    return is_stray(left) ? is_stray(right) || vocabulary.Find(right)
                          : is_stray(right) && vocabulary.Find(left);
  };
  return joins_stray(utf8::SizeOf(text[0])) || joins_stray(utf8::Floor(text, text.size() - 1));
}

// Of the neighbours that spell a piece, those of the highest score merge first.
absl::StatusOr<model_spec::Bpe> MakeBpe(const Proto& proto, const TokenizerSpec& spec) {
  std::vector<float> scores;
  for (const Proto::Piece& piece : proto.pieces) {
    if (piece.type == Type::kNormal && NeedsStrayCharacter(piece.text, spec.vocabulary)) {
      return InvalidArgument(
          "BPE piece %s has a character that is no piece, which is not supported",
          Quoted(piece.text));
    }
    scores.push_back(piece.score);
  }
  std::ranges::sort(scores, std::greater());
  const auto rank_of = [&](TokenId id) -> std::optional<uint32_t> {
    const Proto::Piece& piece = proto.pieces[id];
    if (piece.type != Type::kNormal && piece.type != Type::kUnused) return std::nullopt;
    return std::ranges::lower_bound(scores, piece.score, std::greater()) - scores.begin();
  };
  model_spec::Bpe bpe{.unk_token = spec.roles.unk,
                      .fuse_unk = true,
                      .byte_fallback = proto.trainer.byte_fallback,
                      .symbols = IdsOf(Type::kUserDefined, proto)};
  TF_ASSIGN_OR_RETURN(bpe.merges, ImpliedMerges(spec.vocabulary, rank_of));

  const auto is_normal = [&](TokenId id) { return proto.pieces[id].type == Type::kNormal; };
  std::erase_if(bpe.merges, [&](const model_spec::Merge& merge) {
    return !is_normal(merge.left) || !is_normal(merge.right);
  });
  const auto unused = std::ranges::find_if_not(bpe.merges, is_normal, &model_spec::Merge::result);
  if (unused != bpe.merges.end()) {
    return InvalidArgument("an unused BPE piece that merges can make, %s, is not supported",
                           Quoted(proto.pieces[unused->result].text));
  }
  return bpe;
}

std::vector<NormalizerSpec> MakeNormalizers(const Proto& proto) {
  using DummySpace = normalizer_spec::SentencePiece::DummySpace;
  normalizer_spec::SentencePiece rules{
      .charsmap = std::string(proto.normalizer.precompiled_charsmap),
      .remove_extra_whitespaces = proto.normalizer.remove_extra_whitespaces};
  if (proto.normalizer.add_dummy_prefix) {
    rules.dummy_space =
        proto.trainer.treat_whitespace_as_suffix ? DummySpace::kAfter : DummySpace::kBefore;
  }
  for (const TokenId id : IdsOf(Type::kUserDefined, proto)) {
    rules.kept.emplace_back(proto.pieces[id].text);
  }

  std::vector<NormalizerSpec> normalizers;
  // Without rules the simpler normalizers do, and they let a long text be encoded in slices.
  if (!rules.charsmap.empty() || rules.remove_extra_whitespaces ||
      rules.dummy_space == DummySpace::kAfter) {
    normalizers.emplace_back(std::move(rules));
  } else if (rules.dummy_space == DummySpace::kBefore) {
    normalizers.emplace_back(normalizer_spec::Prepend{" "});
  }
  normalizers.emplace_back(normalizer_spec::Replace{{" "}, std::string(kSentencePieceSpace)});
  return normalizers;
}

decoder_spec::SentencePiece MakeDecoder(const Proto& proto, const TokenizerSpec& spec) {
  using LeadingSpace = decoder_spec::SentencePiece::LeadingSpace;
  decoder_spec::SentencePiece decoder{.unk_token = spec.roles.unk,
                                      .unk_surface = std::string(proto.trainer.unk_surface),
                                      .byte_fallback = proto.trainer.byte_fallback};
  if (proto.normalizer.add_dummy_prefix) decoder.leading_space = LeadingSpace::kDropOne;
  if (proto.normalizer.remove_extra_whitespaces) decoder.leading_space = LeadingSpace::kDropAll;
  return decoder;
}

absl::Status ReadModel(std::string_view bytes, const Settings& settings, TokenizerSpec& spec) {
  TF_ASSIGN_OR_RETURN(const Proto proto, Proto::Parse(bytes));
  TF_RETURN_IF_ERROR(CheckOptions(proto));
  TF_RETURN_IF_ERROR(CheckPieces(proto));
  if (settings.family != nullptr && settings.family->scheme != Scheme::kMarian) {
    return ConvertAsFamily(proto, settings, spec);
  }
  TF_RETURN_IF_ERROR(AddPieces(proto, spec));
  if (proto.trainer.model_type == Proto::ModelType::kBpe) {
    TF_ASSIGN_OR_RETURN(spec.model, MakeBpe(proto, spec));
  } else {
    spec.model = MakeUnigram(proto);
  }
  spec.normalizers = MakeNormalizers(proto);
  spec.decoders = std::vector<DecoderSpec>{MakeDecoder(proto, spec)};
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadSentencePiece(TokenizerFiles& files, const Settings& settings,
                               TokenizerSpec& spec) {
  TF_RETURN_IF_ERROR(
      files.Read(files.main(), file_name::kSentencePiece,
                 [&](const std::string& bytes) { return ReadModel(bytes, settings, spec); }));
  if (settings.family != nullptr) {
    // Every family matches its special tokens in a text, which the library never does.
    files.MarkCorrected();
    return settings.family->scheme == Scheme::kMarian ? RenumberAsMarian(files, settings, spec)
                                                      : absl::OkStatus();
  }
  // The settings list the model's own pieces too. Only tokens past its vocabulary are matched in
  // the text, as the model itself decides where its pieces occur.
  std::vector<AddedToken> tokens = settings.added_tokens;
  std::erase_if(tokens, [&](const AddedToken& token) { return token.content == spec.roles.unk; });
  for (AddedToken& token : tokens) token.matched = token.id >= spec.vocabulary.id_limit();
  AddTokens(tokens, spec);
  return files.Blame(AddEnclosingTokens(settings, spec));
}

}  // namespace tokenfeed
